"""The default method: frozen encoders' evidence, weighed by a shipped prior. It needs no training."""
