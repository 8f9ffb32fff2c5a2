"""What the methods that are trained on a platform's own marks share. Importing this package imports no torch."""
