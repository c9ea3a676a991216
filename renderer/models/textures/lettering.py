"""A stroke font, and the made-up words that signs and number plates show."""

from itertools import pairwise

from framegate.renderer.models.shapes import Dice
from framegate.renderer.models.textures.canvas import Canvas, Colour, Span

# Each stroke is a run of points, as a column from 0 to 4 and a row from 0 to 6.
_GLYPHS = {
    "A": "062046 1434", "B": "06003041423303 3344453606", "C": "4130100105163645",
    "D": "00304145360600", "E": "40000646 0333", "F": "400006 0333",
    "G": "41301001051636454323", "H": "0006 4046 0343", "I": "2026",
    "J": "4045361605", "K": "0006 4004 1346", "L": "000646", "M": "0600234046",
    "N": "06004640", "O": "100105163645413010", "P": "06003041423303",
    "R": "06003041423303 2346", "S": "413010010213334445361605", "T": "0040 2026",
    "U": "000516364540", "V": "002640", "W": "0016223640", "X": "0046 4006",
    "Y": "002340 2326", "Z": "00400646", "0": "100105163645413010", "1": "112026",
    "2": "01103041420646", "3": "01103041423323 334445361605", "4": "36300444",
    "5": "400003334445361605", "6": "3010010516364544331304", "7": "004016",
    "8": "130201103041423313040516364544 3344", "9": "4333130201103041453616", " ": "",
}  # fmt: skip
_CONSONANTS, _VOWELS, _DIGITS = "BCDFGHJKLLMNNPRRSSTTVWXYZ", "AAEEIOOU", "0123456789"

LETTERS = 32  # along each side of the sheets of letters


def words(dice: Dice, count: int) -> str:
    """So many characters."""
    text = ""
    while len(text) < count:
        size = dice.pick(range(3, 9))
        text += (
            "".join(dice.pick(_VOWELS if n % 3 == 1 else _CONSONANTS) for n in range(size)) + " "
        )
    return text[:count]


def write(c: Canvas, text: str, us: Span, vs: Span, colour: Colour, bold: float = 0.1) -> None:
    """`bold` is half a stroke's width, as a share of a letter's."""
    pitch, tall = (us[1] - us[0]) / len(text), vs[1] - vs[0]
    for place, letter in enumerate(text):
        for stroke in _GLYPHS[letter].split():
            points = [
                (us[0] + pitch * (place + 0.2 + 0.15 * int(x)), vs[0] + tall * int(y) / 6)
                for x, y in zip(stroke[::2], stroke[1::2], strict=True)
            ]
            for start, end in pairwise(points):
                c.stroke(start, end, bold * pitch, colour)


def write_lines(c: Canvas, us: Span, vs: Span, lines: int, colour: Colour) -> None:
    pitch = (vs[1] - vs[0]) / lines
    letters = max(round(1.7 * (us[1] - us[0]) / pitch), 2)
    for line in range(lines):
        top = vs[0] + line * pitch
        write(c, words(c.dice, letters), us, (top + 0.2 * pitch, top + 0.8 * pitch), colour, 0.12)


def _set_in_rows(c: Canvas, rows: list[str], bolds: tuple[float, ...]) -> None:
    """Black on white. Each glyph is drawn once, and then copied."""
    side, drawn = c.side // LETTERS, dict[object, Canvas]()
    for row, text in enumerate(rows):
        bold = bolds[row % len(bolds)]
        for column, letter in enumerate(text):
            if (letter, bold) not in drawn:
                drawn[letter, bold] = Canvas(c.dice, side)
                write(drawn[letter, bold], letter, (0, 1), (0.17, 0.83), 0.0, bold)
            c.colour[row * side :, column * side :][:side, :side] = drawn[letter, bold].colour


def letters(c: Canvas) -> None:
    """Words to cut out."""
    _set_in_rows(c, [words(c.dice, LETTERS) for _ in range(LETTERS)], (0.06, 0.09, 0.12, 0.15))
    c.alpha, c.colour = 1 - c.colour[..., 0], 0 * c.colour + 1


def plates(c: Canvas) -> None:
    kinds = (_CONSONANTS, _VOWELS + _CONSONANTS, _DIGITS, _DIGITS, _CONSONANTS + " " * 12)
    rows = ["".join(c.dice.pick(kinds[n % 5]) for n in range(LETTERS)) for _ in range(LETTERS)]
    _set_in_rows(c, rows, (0.09,))
