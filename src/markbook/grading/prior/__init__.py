"""The shipped prior: what is expected of answers and of teachers before any mark is seen."""
