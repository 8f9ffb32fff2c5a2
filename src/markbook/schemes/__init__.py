"""Mark schemes: the structure that a teacher confirms, a draft of it from her text, and its phrases in answers.

`reading` is what is stored, and `rubric` what is marked by. `parser` drafts a reading. No network is used.
"""
