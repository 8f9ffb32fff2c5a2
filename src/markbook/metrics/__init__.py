"""Private. Error, rank and agreement measures, and their intervals."""
