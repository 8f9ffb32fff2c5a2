"""Predicting how hard a question will be: the default predictor, STAN and its baselines."""
