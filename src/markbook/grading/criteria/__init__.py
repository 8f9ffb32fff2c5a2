"""Marking from a mark scheme: evidence for each criterion, learning it from the teacher, agreeing with the mark."""
