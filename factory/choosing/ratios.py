"""How many frames each part of a mix gives."""

import math
from collections.abc import Sequence
from fractions import Fraction

from framegate.gate.errors import InputError


def check_ratio(ratio: Sequence[float], parts: int) -> None:
    if len(ratio) != parts or not all(0 < share < math.inf for share in ratio):
        raise InputError(
            f"--ratio needs a number above 0 for each of the {parts} releases, not "
            f"{':'.join(f'{share:g}' for share in ratio)}"
        )


def counts_in_ratio(available: Sequence[int], ratio: Sequence[float]) -> list[int]:
    """The most that repeat no frame, each within half a frame of its share."""
    shares = [Fraction(str(share)) for share in ratio]
    unit = min(count / share for count, share in zip(available, shares, strict=True))
    return [round(unit * share) for share in shares]
