"""The report on how far markers agree."""

from markbook.notices import on_page
from markbook.reports.page import render_page
from markbook.result import Result


def render_report(result: Result) -> str:
    summary = result.summary
    return render_page("agreement.html", summary=summary, warnings=map(on_page, summary["warnings"]))
