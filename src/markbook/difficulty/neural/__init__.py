"""STAN (Huang et al. 2021) and the nine networks that it is compared with."""
