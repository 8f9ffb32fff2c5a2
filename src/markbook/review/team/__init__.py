"""Several people marking one book: who they are, what each is handed, and how the lead holds them to one standard."""
