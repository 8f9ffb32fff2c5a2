"""What every trained model shares: the training loop, its batches and the model folder."""
