"""The mark book: one file with a class's answers, every mark given and their history, and adding files to it."""
