"""Question banks, as files or zips, turned into the questions table."""
