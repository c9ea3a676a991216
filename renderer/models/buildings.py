"""Houses, shops and offices, and the walls and fences before them. Their fronts face +y."""

import numpy as np

from framegate.renderer.models.shapes import Dice, Material, Mesh, Shape, at_each_level, grey

_WALL = Material(paint="wall", tile_m=2.4)
_TRIM = Material(paint="trim", gloss=0.1)
_METAL = Material(paint="metal", gloss=0.2)
_DOOR = Material(paint="trim", texture="door", gloss=0.2)
_PIPE = Material(grey(0.03))


def _glass(texture: str, lit: bool) -> Material:
    return Material(texture=texture, gloss=0.7, glow=5.0 * lit)


class _Block:
    """A box of storeys and bays. Its front is the plane y = 0."""

    def __init__(self, dice: Dice, bays: int, storeys: int, windows: tuple[str, ...]) -> None:
        self.bays, self.storeys = bays, storeys
        self.bay_m, self.storey_m = dice.between(2.2, 3.2), dice.between(2.8, 3.4)
        self.width, self.height = bays * self.bay_m, storeys * self.storey_m + 0.5
        self.depth = dice.between(7, 11)
        self.window = dice.pick(windows)
        self.pane = (dice.between(0.45, 0.7), dice.between(1.3, 1.9))
        self.lit = dice.fractions(storeys, bays + 3) < 0.35
        self.pitch = dice.between(2, 3.5) if dice.chance(0.6) else 0.0
        self.slates = Material(
            dice.pick(((0.07, 0.075, 0.09), (0.2, 0.08, 0.05))), texture="slates"
        )
        self.bands, self.entrance = dice.chance(0.5), int(dice.between(0, bays))

    def shell(self, shape: Shape, level: int) -> None:
        w, d, h = self.width, self.depth, self.height
        shape.box((0, w), (-d, 0), (0, h), _WALL)
        shape.box((0, w), (0, 0.25), (h - 0.3, h + 0.02), _TRIM)
        if self.pitch:
            ridge = [(0, -d / 2, h + self.pitch), (w, -d / 2, h + self.pitch)]
            uvs = np.array([(0, 0), (w, 0), (w, d / 2), (0, d / 2)]) / 2
            shape.polygon([(w, 0, h), (0, 0, h), *ridge], self.slates, uvs)
            shape.polygon([(0, -d, h), (w, -d, h), *ridge[::-1]], self.slates, uvs)
            shape.polygon([(0, 0, h), (0, -d, h), ridge[0]], _WALL)
            shape.polygon([(w, -d, h), (w, 0, h), ridge[1]], _WALL)
        if level < 2:
            shape.box((0.3, 1.0), (-d / 2 - 0.6, -d / 2 + 0.6), (h, h + self.pitch + 1.1), _WALL)
            shape.tube([(0.15, 0.05, 0), (0.15, 0.05, h - 0.3)], 0.06, 4, _PIPE)
            for storey in range(1, self.storeys * self.bands):
                z = storey * self.storey_m
                shape.box((0, w), (0, 0.07), (z + 0.1, z + 0.3), _TRIM)

    def glaze(self, shape: Shape, level: int, first_storey: int, door: bool) -> None:
        half, tall = self.pane
        for storey in range(self.storeys):
            heights = (storey * self.storey_m + 0.9, storey * self.storey_m + 0.9 + tall)
            for bay in range(self.bays * (storey >= first_storey)):
                x = (bay + 0.5) * self.bay_m
                if door and (storey, bay) == (0, self.entrance):
                    shape.panel("+y", 0.03, (x - 0.55, x + 0.55), (0.1, 2.4), _DOOR)
                    continue
                shape.panel(
                    "+y",
                    0.02,
                    (x - half, x + half),
                    heights,
                    _glass(self.window, self.lit[storey, bay]),
                )
                if level == 0:
                    shape.box(
                        (x - half - 0.08, x + half + 0.08),
                        (0, 0.1),
                        (heights[0] - 0.12, heights[0]),
                        _TRIM,
                    )
            for bay in range(2):
                y = -(bay + 0.5) * self.depth / 2
                glass = _glass(self.window, self.lit[storey, -1 - bay])
                reach = min(half, 1.2)
                shape.panel("-x", -0.02, (y - reach, y + reach), heights, glass)
                shape.panel("+x", self.width + 0.02, (y - reach, y + reach), heights, glass)


def house(dice: Dice) -> list[Mesh]:
    block = _Block(
        dice,
        dice.pick((2, 3, 3, 4, 5)),
        dice.pick((2, 2, 3, 3, 4)),
        ("sash", "casement", "curtained"),
    )

    def build(shape: Shape, level: int) -> None:
        block.shell(shape, level)
        block.glaze(shape, level, 0, door=True)

    return [Mesh("building", at_each_level(build))]


def shop(dice: Dice) -> list[Mesh]:
    block = _Block(
        dice, dice.pick((2, 3, 3, 4)), dice.pick((2, 3, 3, 4)), ("sash", "casement", "curtained")
    )
    displays = [f"display_{dice.pick(range(4))}" for _ in range(block.bays)]
    fascia = Material(texture=f"sign_{dice.pick(range(4))}", glow=1.0, gloss=0.1)
    awning, hanging = dice.chance(0.3), Material(texture=f"poster_{dice.pick(range(3))}")

    def build(shape: Shape, level: int) -> None:
        block.shell(shape, level)
        block.glaze(shape, level, 1, door=False)
        w = block.width
        shape.panel("+y", 0.02, (0.2, w - 0.2), (0, 2.7), _TRIM)
        shape.box((0.2, w - 0.2), (0, 0.18), (2.7, 3.4), _TRIM)
        shape.panel("+y", 0.19, (0.15 * w, 0.85 * w), (2.76, 3.34), fascia)
        for bay, display in enumerate(displays):
            x = bay * block.bay_m
            sill = 0.12 if bay == block.entrance else 0.55
            shape.panel(
                "+y", 0.04, (x + 0.3, x + block.bay_m - 0.3), (sill, 2.6), _glass(display, True)
            )
            if level < 2 and bay:
                shape.box((x - 0.14, x + 0.14), (0, 0.12), (0, 2.7), _TRIM)
        if awning:
            cloth = np.array(
                [(w - 0.4, 1.0, 2.35), (0.4, 1.0, 2.35), (0.4, 0.18, 2.75), (w - 0.4, 0.18, 2.75)]
            )
            shape.polygon(cloth, _TRIM._replace(texture="stripes"), cloth[:, [1, 0]] / 3)
            shape.polygon(cloth[::-1], _TRIM)
        elif level < 2:
            shape.box((0.5, 0.56), (0.2, 0.9), (3.5, 4.3), hanging)

    return [Mesh("building", at_each_level(build))]


def office(dice: Dice) -> list[Mesh]:
    block = _Block(
        dice, dice.pick((4, 5, 6, 7)), dice.pick((3, 4, 5, 6)), ("office", "office", "casement")
    )
    block.pitch, block.pane = 0.0, (block.bay_m * dice.between(0.33, 0.48), block.pane[1])
    piers = dice.chance(0.5)

    def build(shape: Shape, level: int) -> None:
        block.shell(shape, level)
        block.glaze(shape, max(level, 1), 0, door=True)
        for bay in range(1, block.bays * (piers and level < 2)):
            x = bay * block.bay_m
            shape.box((x - 0.15, x + 0.15), (0, 0.15), (0, block.height - 0.3), _WALL)

    return [Mesh("building", at_each_level(build))]


def wall(dice: Dice) -> list[Mesh]:
    length, height = dice.between(4, 9), dice.pick((0.7, 1.0, 1.5, 2.0))

    def build(shape: Shape, level: int) -> None:
        shape.box((0, length), (-0.14, 0.14), (0, height), _WALL)
        shape.box((-0.4, 0), (-0.2, 0.2), (0, height + 0.35), _WALL)
        if level < 2:
            shape.box((0, length), (-0.18, 0.18), (height, height + 0.08), _TRIM)

    return [Mesh("wall", at_each_level(build))]


def fence(dice: Dice) -> list[Mesh]:
    """Railings or palings."""
    length, height = dice.between(3, 6), dice.between(1.0, 1.9)
    pitch, bar = dice.pick(((0.14, 0.025), (0.2, 0.035), (0.16, 0.11)))

    def build(shape: Shape, level: int) -> None:
        for x in (0, length):
            shape.box((x - 0.045, x + 0.045), (-0.045, 0.045), (0, height + 0.1), _METAL)
        for z in (0.15, height - 0.15):
            shape.box((0, length), (-0.02, 0.02), (z, z + 0.05), _METAL)
        thinning = (1, 2, 4)[level]
        for x in np.arange(1, int(length / pitch / thinning)) * pitch * thinning:
            shape.tube([(x, 0, 0.05), (x, 0, height)], [(0.6 * bar * thinning, 0.016)], 3, _METAL)

    return [Mesh("fence", at_each_level(build))]
