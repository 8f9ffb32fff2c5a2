"""The mark book: one SQLite file of answers, marks and their history."""
