"""Private home of the public verbs. Import them from `markbook`."""
