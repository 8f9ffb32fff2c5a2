"""The mark book: one SQLite file of answers, marks and their history, and the work that is done on it."""
