"""Which marks may be automatic, how wrong those are, and which answers are worth the teacher's time."""
