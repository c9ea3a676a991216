"""Words and number plates on a mesh. Which ones is drawn for each thing."""

from framegate.renderer.models.shapes import Dice, Material, Points, Shape, in_cell
from framegate.renderer.models.textures.lettering import LETTERS

_LETTERS = Material(
    paint="lettering", texture="letters", glow=2.0, cells=(LETTERS, LETTERS), cut_out=True
)
_PLATE = Material(paint="sheet", texture="plates", cells=(LETTERS, LETTERS))
_PLATE_M, _PLATE_LETTERS = (0.52, 0.11), 7


def _run_of(count: int) -> Points:
    return (0, 1), (count, 1), (count, 0), (0, 0)


def write(shape: Shape, dice: Dice, facing: str, at: float, span: Points, heights: Points) -> None:
    """Cut-out letters, to stand just before a board."""
    count = abs(span[1] - span[0]) / (heights[1] - heights[0]) * dice.between(1, 1.5)
    uvs = in_cell(_LETTERS, dice.cell(_LETTERS), _run_of(max(round(count), 2)))
    shape.panel(facing, at, span, heights, _LETTERS, uvs)


def number_plate(shape: Shape, facing: str, at: float, bottom: float, colour: Points) -> None:
    (width, tall), uvs = _PLATE_M, in_cell(_PLATE, (0, 0), _run_of(_PLATE_LETTERS))
    span, heights = (-width / 2, width / 2), (bottom, bottom + tall)
    shape.panel(facing, at, span, heights, _PLATE._replace(colour=colour), uvs)
