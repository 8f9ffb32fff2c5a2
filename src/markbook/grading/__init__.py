"""Marking: the stages that take a responses table from the teacher's marks to a mark and a status for each row."""
