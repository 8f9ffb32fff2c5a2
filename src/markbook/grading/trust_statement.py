"""How far the automatic marks can be trusted, as the summary's figures and as sentences."""

from typing import Any

import numpy as np

from markbook.grading.acceptance.policy import Acceptance, AcceptancePolicy, Errors
from markbook.grading.adaptation.calibration import QuestionModels
from markbook.grading.summary import RowCounts, opinion_agreement
from markbook.grading.trust import Trust
from markbook.notices import Notice, Remedy
from markbook.tables.wording import listing

_LITTLE = 0.2  # A share of the unmarked answers that is too small to call a saving.


def trust_figures(
    trust: Trust, counts: RowCounts, models: QuestionModels, policy: AcceptancePolicy
) -> tuple[dict[str, Any], list[str]]:
    """The summary's `trust`, and advice for someone who marks in a file."""
    acceptance, bases = trust.acceptance, counts.bases
    kind = policy.trust if bases["model"] else "estimate" if bases["validation"] else "none"
    waiting = bases["too_few_marks"] + bases["doubtful"] * (acceptance.threshold is None)
    figures = {
        "policy": policy.trust,
        "max_error": policy.max_error,
        "kind": kind,
        "threshold": acceptance.threshold,
        "marks_checked": acceptance.checked,
        "marks_above_threshold": acceptance.passed,
        "wrong_above_threshold": acceptance.wrong,
        "error_bound": trust.errors.limit if kind == "bound" else acceptance.bound,
        "error_estimate": trust.errors.rate,
        "more_marks_needed": min(acceptance.more_marks, waiting),
        "estimate_would_save": trust.by_estimate,
        "fewest_with_scheme": acceptance.fewest_with_scheme,
    }
    sentences = [
        *_errors(figures, trust.errors),
        *_sources(trust, counts, models),
        *_opinion(opinion_agreement(models.checks)),
    ]
    if policy.trust != "none":
        sentences += [*_waiting(policy, acceptance, counts, waiting), *_tests(policy, trust, counts)]
    return figures | {"sentences": sentences}, _advice(figures, waiting)


def _errors(figures: dict[str, Any], errors: Errors) -> list[str]:
    if not errors.expected:
        return []
    rows, allowed = int(errors.rows), figures["max_error"]
    said: list[str]
    if figures["kind"] != "bound":
        stated = figures["error_estimate"]
        template = (
            "We estimate that {share:.1%} of the {rows:,} automatic marks, whoever settled them, are wrong (off by "
            "more than a fifth of the maximum). That is an estimate, not a bound: in one class the true share can "
            "be a few points higher."
        )
        said = [Notice("error_estimate", template, share=stated, rows=rows)]
    elif allowed >= 1:
        return [Notice("any_error", "Any error was allowed, so the automatic marks come with no bound.")]
    else:
        stated = figures["error_bound"]
        template = (
            "At 90% confidence, at most {percent:g}% of the {rows:,} automatic marks, whoever settled them, are "
            "wrong (off by more than a fifth of the maximum). Of your {checked} marks, each left out in turn, the "
            "model was this sure of {passed} and wrong on {wrong}."
        )
        tests = {
            "checked": figures["marks_checked"],
            "passed": figures["marks_above_threshold"],
            "wrong": figures["wrong_above_threshold"],
        }
        said = [
            Notice("error_bound", template, percent=float(np.ceil(1000 * stated) / 10), rows=rows, **tests)
        ]
    if stated > allowed + 1e-6 and figures["policy"] != "none":
        template = (
            "That is over the {percent:g}% allowed, because of the marks that were copied or settled by a key. "
            "Markers now and then give one answer two marks. Marking some of those rows tests them."
        )
        said.append(Notice("error_over_limit", template, percent=100 * allowed))
    return said


def _sources(trust: Trust, counts: RowCounts, models: QuestionModels) -> list[str]:
    bases, said = counts.bases, list[str]()
    if bases["same_answer"] and trust.doubts_copies:
        template = (
            "You often gave equal answers different marks, so your mark is only suggested for answers equal to one "
            "that you marked ({rows:,})."
        )
        said.append(Notice("copies_doubted", template, rows=bases["same_answer"]))
    elif bases["same_answer"]:
        template = "Your own mark went to each answer equal to one that you marked ({rows:,})."
        said.append(Notice("copies", template, rows=bases["same_answer"]))
    if bases["marks_differ"]:
        template = "You marked some equal answers differently, so those like them await you ({rows:,})."
        said.append(Notice("copies_differ", template, rows=bases["marks_differ"]))
    if bases["validation"]:
        template = (
            "Some automatic marks ({rows:,}) rest on the model's validation, which was on another class."
        )
        said.append(Notice("on_validation", template, rows=bases["validation"]))
    if models.contradicts_validation:
        template = (
            "Your marks disagree with this model more than its validation did, so that is not relied on."
        )
        said.append(Notice("validation_contradicted", template))
    return said


def _opinion(figures: dict[str, Any] | None) -> list[str]:
    if figures is None:
        return []
    template = (
        "The second opinion agreed with {share:.0%} of your marks ({marks:,} in all). It counts only as far as those "
        "marks warrant, allowing for how many of them were chosen for being doubtful."
    )
    return [Notice("opinion_agreement", template, share=float(figures["agreement"]), marks=figures["n"])]


def _waiting(policy: AcceptancePolicy, acceptance: Acceptance, counts: RowCounts, waiting: int) -> list[str]:
    if waiting and acceptance.threshold is None:
        template = (
            "Your marks do not yet show that the model is wrong at most {percent:g}% of the time, so it only "
            "suggests."
        )
        return [Notice("no_bound_yet", template, percent=100 * policy.max_error)]
    if thin := [label for _, label in sorted(counts.thin.items())]:
        template = (
            "Nothing is automatic on {questions} until you have marked enough answers to each: {marks}, or "
            "{with_scheme} where there is a mark scheme."
        )
        marks, with_scheme = (max(acceptance.marks_needed(one), 1) for one in (False, True))
        return [
            Notice("too_few_marks", template, questions=listing(thin), marks=marks, with_scheme=with_scheme)
        ]
    if policy.trust == "estimate" and counts.statuses["auto"] < _LITTLE * counts.statuses.total():
        template = (
            "The model is sure of few of these answers, so the estimate saves little so far. Marking like answers "
            "together is quicker than one at a time."
        )
        return [Notice("saves_little", template)]
    return []


def _tests(policy: AcceptancePolicy, trust: Trust, counts: RowCounts) -> list[str]:
    if policy.trust != "bound":
        return []
    said = list[str]()
    if trust.is_unlike:
        template = (
            "The answers that you chose to mark are plainly unlike the rest, so no bound rests on them. They teach "
            "the model, and only the random sample tests it."
        )
        said.append(Notice("marks_unlike_the_rest", template))
    elif trust.acceptance.checked and counts.sampled[None]:
        template = "The marks that you brought ({marks:,}) are taken as representative of the class."
        said.append(Notice("marks_representative", template, marks=counts.sampled[None]))
    if counts.sampled[False]:
        template = (
            "Marks on answers chosen for being doubtful, or confirmed in a group ({marks:,}), teach the model but "
            "do not test it."
        )
        said.append(Notice("marks_not_tests", template, marks=counts.sampled[False]))
    return said


def _advice(figures: dict[str, Any], waiting: int) -> list[str]:
    said = list[str]()
    if more := figures["more_marks_needed"]:
        remedy = Remedy("Mark about {more} more, in the order of `priority`, and grade again.")
        said.append(
            Notice(
                "mark_more", "" if more < waiting else "A bound needs all that are left.", remedy, more=more
            )
        )
    if saved := figures["estimate_would_save"]:
        remedy = Remedy(
            "--trust estimate would make {rows:,} more automatic now. It limits the expected share wrong, which is "
            "an estimate and not a bound."
        )
        said.append(Notice("estimate_would_save", "", remedy, rows=saved))
    elif figures["policy"] == "bound" and waiting:
        remedy = Remedy("--trust estimate needs far fewer marks, but only estimates the share wrong.")
        said.append(Notice("bound_out_of_reach", "One class is seldom enough for a bound.", remedy))
    return said
