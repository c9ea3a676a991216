"""A symptom is what a clause saw. A cause is a correction under which that clause passes."""

_MARK = ". Cause: "


def with_cause(symptom: str, cause: str | None) -> str:
    return f"{symptom}{_MARK}{cause}" if cause else symptom


def cause_in(detail: str) -> str:
    return detail.partition(_MARK)[2]
