"""The parts of stan_paper.py and scoring_paper.py."""
