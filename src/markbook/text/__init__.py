"""Cleaning, formulas, sentences, tokens and readability."""
