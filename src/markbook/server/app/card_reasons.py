"""A suggestion's reasons in a team. The grader says "you" of every mark, and there some marks are a colleague's."""

from markbook.notices import Notice


def in_a_team(reason: Notice) -> Notice:
    """The same reason, true of whoever gave the marks that it speaks of."""
    code, given = reason.code, reason.parameters
    match code:
        case "same_answer":
            template = "The same answer has been marked."
        case "marks_differ":
            template = "This same answer was given different marks."
        case "second_look":
            template = (
                "This same answer was given {given:g}, where Markbook would give {suggested:g}. "
                "Give one more of them {given:g}, and the rest will follow."
            )
        case "near_swapped_in_marked":
            template = (
                "It is close to an answer that got full marks, but has “{given}” in place of other words."
            )
        case "nothing_to_go_by":
            template = "There is neither a reference nor anyone's mark to go by."
        case "too_few_marks":
            template = "The marks so far do not show how far to trust this."
        case "scan_unproven":
            template = "The marks so far do not show that handwriting is read well enough."
        case "scan_against_key":
            template = "A mark on an answer that was read the same goes against the key."
        case "reading_withdrawn":
            template = "A mark goes against that reading."
        case "reading_rejected":
            template = "That reading was rejected."
        case _:
            return reason
    return Notice(code, template, reason.remedy, **given)


def nearest_of(marker: str, mark: float) -> Notice:
    template = "The nearest answer that {marker} marked got {mark:g}."
    return Notice("nearest_markers_mark", template, marker=marker, mark=mark)
