"""Lets the gate judge a run that began before some of today's knobs existed.

The run's record keeps its columns. Its config cannot have set a newer knob, so that is at its
default, and a constant default is what every frame drew.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from framegate.factory.store.spec import FrameSpec
from framegate.gate.errors import RefusedError
from framegate.renderer.data.stack import Rows, Stack
from framegate.renderer.record import DrawTable


class NewKnobs:
    """The knobs of a program that a run's record has no column for."""

    def __init__(self, spec: FrameSpec, draw_tables: Mapping[str, DrawTable]) -> None:
        self._tables = {}
        for name, draw_table in draw_tables.items():
            stored = set(spec.record_dtypes.get(name, draw_table.dtype).names or ())
            if {"group"} < stored < set(draw_table.dtype.names or ()):
                newer = set(draw_table.columns) - stored
                constants = {column: _constants(draw_table, column) for column in newer}
                self._tables[name] = draw_table.dtype, constants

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


def _constants(draw_table: DrawTable, column: str) -> list[float]:
    """The one value that each group can draw."""
    values = []
    for path, knobs in draw_table.laws.items():
        distribution = knobs[column]
        if distribution.cases or (
            distribution.kind != "constant" and len(distribution.outcomes) != 1
        ):
            raise RefusedError(
                f"{path}.{column} is drawn at random, and the run does not record it"
            )
        values += draw_table.values(column, distribution) or [distribution.low]
    return values
