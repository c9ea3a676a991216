"""A batch's verdict, and the ledger that adds the run's own clauses to it in batch order."""

import base64
import math
import zlib
from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, Field

from framegate.gate.clause import Result
from framegate.gate.errors import RefusedError
from framegate.gate.judge import Gate, Tallies, add_tallies
from framegate.gate.provenance.joins import Joins
from framegate.gate.provenance.manifest import Manifest
from framegate.gate.provenance.splits import Lineage
from framegate.renderer.frame import Array

_MOST_PACKED_VALUES = 2**21


class Packed(BaseModel):
    """A float64 array in JSON: its shape, and its bytes deflated and in base64."""

    shape: list[Annotated[int, Field(ge=0)]] = Field(max_length=8)
    data: str

    @classmethod
    def of(cls, array: Array) -> Self:
        deflated = zlib.compress(np.asarray(array, "<f8").tobytes(), 1)
        return cls(shape=list(np.shape(array)), data=base64.b64encode(deflated).decode())

    def array(self) -> Array:
        size = 8 * min(math.prod(self.shape), _MOST_PACKED_VALUES)
        data = zlib.decompressobj().decompress(base64.b64decode(self.data), size + 1)
        return np.frombuffer(data, "<f8").reshape(self.shape).copy()


class Checksum(BaseModel, frozen=True):
    bytes: int
    sha256: str


class Verdict(BaseModel):
    """What the gate found on frames [first, stop). The same batch always gets the same verdict."""

    identity: str  # of the run
    first: int = Field(ge=0)
    stop: int = Field(ge=1)
    passed: bool = False  # until the ledger has had its say
    results: list[Result]
    not_checked: list[str] = []  # what is stored, and was judged by no clause
    protocol: str = ""  # the digest of the one that it was judged under
    splits: dict[str, int]  # how many frames each holds
    repeats: int = 0  # frames that repeat an image of their own split, as the sensor explains
    withheld: int = 0  # frames that would repeat another split's, and were taken out
    to_withhold: list[int] = []  # such frames that a refused batch still has, as evidence
    digest: str  # of the manifest's values
    files: dict[str, Checksum]  # the batch's other files
    # What the run's clauses need from this batch, so that no later one reads its frames:
    tallies: dict[str, Packed]
    may_repeat: list[int]  # the frames that the declared sensor could repeat

    @property
    def failures(self) -> list[Result]:
        return [result for result in self.results if result.status == "fail"]

    def with_results(self, results: list[Result]) -> Self:
        passed = all(result.status != "fail" for result in results)
        return self.model_copy(update={"results": results, "passed": passed})

    def repeatable(self, rows: Manifest) -> Array:
        return np.isin(rows.frame, self.may_repeat)

    def unpacked_tallies(self) -> Tallies:
        return {name: packed.array() for name, packed in self.tallies.items()}


class Ledger:
    """Small summaries of the accepted batches. Batches come in order, whoever finishes first."""

    def __init__(self, gate: Gate, lineage: Lineage) -> None:
        self._gate = gate
        self._joins = Joins(lineage)
        self.tallies: Tallies = {}

    def crossing(self, verdict: Verdict, rows: Manifest) -> Array:
        """Which rows must be withheld, since another split has their image."""
        return self._joins.images.crossing(rows, verdict.repeatable(rows))

    def reserve(self, verdict: Verdict, rows: Manifest) -> None:
        """Keep a refused batch's images for their splits: an amendment may yet release it."""
        quiet = rows.take(verdict.repeatable(rows))
        self._joins.images.add(quiet, verdict.repeatable(quiet))

    def judge(self, verdict: Verdict, rows: Manifest) -> Verdict:
        """The verdict with the run's clauses, as they stand if this batch joins the run."""
        joined, repeats = self._joins.judge(rows, verdict.repeatable(rows))
        pooled = self._gate.judge_run(self._with(verdict), verdict.first, verdict.stop)
        results = [*(r for r in verdict.results if r.scope != "run"), *joined, *pooled]
        return verdict.with_results(results).model_copy(update={"repeats": repeats})

    def accept(self, verdict: Verdict, rows: Manifest) -> None:
        self._joins.images.add(rows, verdict.repeatable(rows))
        self.tallies = self._with(verdict)

    def recall(self, verdict: Verdict, rows: Manifest, *, last: bool) -> list[Result]:
        """Accept a batch that passed earlier, and return what fails now.

        Something can, if a gap before it has been filled since.
        """
        results, _ = self._joins.judge(rows, verdict.repeatable(rows))
        self.accept(verdict, rows)
        if last:
            results += self._gate.judge_run(self.tallies, verdict.first, verdict.stop)
        return [result for result in results if result.status == "fail"]

    def _with(self, verdict: Verdict) -> Tallies:
        try:
            return add_tallies(self.tallies, verdict.unpacked_tallies())
        except (ValueError, zlib.error) as error:
            raise RefusedError(
                f"the sums of frames {verdict.first} to {verdict.stop - 1} do not fit those of the "
                f"batches before ({error}); another version of the gate made some of them"
            ) from None
