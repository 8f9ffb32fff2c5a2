"""Learning from the teacher's marks: how far to move a scorer's predictions, and how sure to be of them."""
