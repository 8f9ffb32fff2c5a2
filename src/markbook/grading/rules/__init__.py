"""Answers that need no model, because they equal the key or a reading of it."""
