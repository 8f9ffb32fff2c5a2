"""A grader as a whole: choosing its method, training it, and measuring it on the teacher's marks."""
