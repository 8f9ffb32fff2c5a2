"""The two tables, responses and questions: their columns, checks and states."""
