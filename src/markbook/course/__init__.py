"""A folder of mark books read as one course: its tests, who is who across them, and the term's results.

Books are the only store. Everything here is derived from them, and reading changes none.
"""
