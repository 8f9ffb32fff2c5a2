"""Reading texts as numbers: frozen pretrained encoders and their cache, word vectors and the BiLSTM.

The pinned models run on ONNX Runtime (runtime.py), and any other on torch (library.py).
"""
