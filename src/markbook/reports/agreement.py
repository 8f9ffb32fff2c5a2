"""The report on how far markers agree."""

from markbook.reports.page import render_page
from markbook.result import Result


def render_report(result: Result) -> str:
    return render_page("agreement.html", summary=result.summary)
