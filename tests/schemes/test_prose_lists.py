from markbook.schemes.parser import parse_scheme

SCHEME = """\
- Student names a factor of six
- Correct numbers will be one or more of the following:
  - an odd factor
  - an even factor
Accept:
1
2
3
Do not accept:
9"""


def test_a_number_in_a_list_of_answers_is_no_mark_and_a_heading_in_prose_counts_none():
    rubric = parse_scheme(SCHEME, 1, "Name a factor of six.")
    assert len(rubric.criteria) == 1 and not rubric.doubts
    assert [one.text for one in rubric.guidance if one.kind == "allow"] == ["1", "2", "3"]
