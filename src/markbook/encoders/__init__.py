"""Pretrained encoders and their cache; word vectors and the BiLSTM."""
