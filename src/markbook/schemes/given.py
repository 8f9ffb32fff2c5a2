from markbook.tables.schemes import scheme_maxima, scheme_readings, scheme_warnings, with_criteria_given

__all__ = ["scheme_maxima", "scheme_readings", "scheme_warnings", "with_criteria_given"]
