"""A marking session on a book: suggestions, the queue of answers to mark, and exports."""
