"""Lets the gate judge a run that began before some of today's knobs existed.

The run's record keeps its columns. Its config cannot have set a newer knob, so that is at its
default, and a constant default is what every frame drew.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from framegate.factory.store.form import Form
from framegate.gate.errors import RefusedError
from framegate.renderer.record import Sheet
from framegate.renderer.stack import Rows, Stack


class NewKnobs:
    """The knobs of a program that a run's record has no column for."""

    def __init__(self, form: Form, sheets: Mapping[str, Sheet]) -> None:
        self._tables = {}
        for name, sheet in sheets.items():
            stored = set(form.record_dtypes.get(name, sheet.dtype).names or ())
            if {"group"} < stored < set(sheet.dtype.names or ()):
                newer = set(sheet.columns) - stored
                constants = {column: _constants(sheet, column) for column in newer}
                self._tables[name] = sheet.dtype, constants

    def filled_in(self, stack: Stack) -> Stack:
        record = dict(stack.record or {})
        for name, (dtype, constants) in self._tables.items():
            stored, starts = record[name]
            rows = np.zeros(len(stored), dtype)
            rows[list(stored.dtype.names or ())] = stored
            for column, by_group in constants.items():
                rows[column] = np.take(by_group, stored["group"].astype(int), mode="clip")
            record[name] = Rows(rows, starts)
        return replace(stack, record=record) if self._tables else stack


def _constants(sheet: Sheet, column: str) -> list[float]:
    """The one value that each group can draw."""
    values = []
    for path, laws in sheet.laws.items():
        law = laws[column]
        if law.kind != "constant" and len(law.outcomes) != 1:
            raise RefusedError(
                f"{path}.{column} is drawn at random, and the run does not record it"
            )
        values += sheet.values(column, law) or [law.low]
    return values
