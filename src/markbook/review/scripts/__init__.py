"""Scripts on paper in a mark book: adding and reading them, and the teacher's corrections of what was guessed."""
