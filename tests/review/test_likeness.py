from markbook.review.likeness import differences, telling_part


def highlighted(*texts):
    return [
        [text[start:end] for start, end in spans]
        for text, spans in zip(texts, differences(texts), strict=True)
    ]


def test_what_differs_in_chinese_is_whole_words():
    found = highlighted("冰的密度比水小", "冰的硬度比水小", "因为冰的密度比水小", "𠮷冰的密度比水小２倍")
    assert found == [[], ["硬度"], ["因为"], ["𠮷", "２倍"]]


def test_a_chinese_word_that_others_hold_within_a_longer_one_is_no_difference():
    assert highlighted("二氧化碳", "二氧化碳", "氧化") == [[], [], []]


def test_a_criterion_s_words_are_picked_out_of_a_chinese_clause():
    clause = "海水一晒水分就蒸发了然后盐慢慢结晶析出留在田里"
    parts = [clause[slice(*telling_part(clause, [one]))] for one in ("水蒸发了", "盐结晶析出", "水变成气体")]
    assert parts == ["水分就蒸发", "盐慢慢结晶析出", clause]
    assert telling_part("then the water evaporates", ["water evaporates"]) == (0, 25)
