"""Answers that fool a similarity model, and so go to the teacher however sure the model is."""
