from markbook.review.likeness import differences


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
