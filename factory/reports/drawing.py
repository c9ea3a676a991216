"""Pictures of frames for people: overlays, label maps and sheets. Faulty labels draw too."""

import colorsys
import io
import math
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from framegate.renderer.classes import Classes
from framegate.renderer.frame import Array, Frame

Picture = Image.Image
Size = tuple[int, int]  # width, height

# Cityscapes' own colours, which people in this field know.
_CLASS_COLOURS = {
    "unlabelled": (0, 0, 0),
    "ego_vehicle": (45, 35, 25),
    "static": (20, 20, 20),
    "road": (128, 64, 128),
    "sidewalk": (244, 35, 232),
    "building": (70, 70, 70),
    "wall": (102, 102, 156),
    "fence": (190, 153, 153),
    "pole": (153, 153, 153),
    "traffic_light": (250, 170, 30),
    "traffic_sign": (220, 220, 0),
    "vegetation": (107, 142, 35),
    "terrain": (152, 251, 152),
    "sky": (70, 130, 180),
    "person": (220, 20, 60),
    "rider": (255, 0, 0),
    "car": (0, 0, 142),
    "truck": (0, 0, 70),
    "bus": (0, 60, 100),
    "motorcycle": (0, 0, 230),
    "bicycle": (119, 11, 32),
}
_LIMBS = [
    *((f"left_{joint}", f"right_{joint}") for joint in ("shoulder", "hip")),
    *(
        (f"{side}_{upper}", f"{side}_{lower}")
        for side in ("left", "right")
        for upper, lower in (
            *(("shoulder", "elbow"), ("elbow", "wrist"), ("shoulder", "hip")),
            *(("hip", "knee"), ("knee", "ankle")),
        )
    ),
]
_NEAR_TO_FAR = np.array(
    [(252, 245, 170), (248, 140, 40), (190, 55, 85), (85, 15, 110), (15, 10, 50)]
)
_DEPTH_SPAN_M = (1, 200)
INSTANCE_COLOURS = np.array(
    [[255 * c for c in colorsys.hsv_to_rgb(n * 0.618 % 1, 0.65, 1)] for n in range(256)], np.uint8
)
_PAPER, _INK, _GAP_PX, _LINE_PX = (24, 24, 28), (230, 230, 230), 6, 18


def size_of(frame: Frame, width_px: int = 640) -> Size:
    """The frame's size, magnified a whole number of times to fit in `width_px` both ways."""
    assert frame.image is not None
    height, width = frame.image.shape[:2]
    times = max(1, width_px // max(width, height))
    return width * times, height * times


def within(width: int, height: int, side_px: int) -> Size:
    """Magnified a whole number of times, or else reduced, to fit in `side_px` both ways."""
    scale = side_px // max(width, height) or side_px / max(width, height)
    return max(1, round(width * scale)), max(1, round(height * scale))


def fitted(frame: Frame, size: Size) -> Size:
    """The greatest size of the frame's shape that fits in this one."""
    assert frame.image is not None
    height, width = frame.image.shape[:2]
    scale = min(size[0] / width, size[1] / height)
    return max(1, round(width * scale)), max(1, round(height * scale))


def blank(size: Size) -> Picture:
    return Image.new("RGB", size, _PAPER)


def colour_of(instance: int) -> tuple[int, ...]:
    return tuple(INSTANCE_COLOURS[int(instance) % 256].tolist())


def picture(pixels: Array, size: Size) -> Picture:
    """RGB or RGBA bytes. Magnified pixels stay squares."""
    method = Image.Resampling.BOX if size[0] < pixels.shape[1] else Image.Resampling.NEAREST
    return Image.fromarray(pixels).resize(size, method)


def class_colours(semantic: Array, classes: Classes) -> Array:
    """A value that is no class is white."""
    table = np.full((256, 3), 255, np.uint8)
    for label, name in classes.names.items():
        table[label] = _CLASS_COLOURS.get(name, INSTANCE_COLOURS[label])
    return np.asarray(table[semantic])


def depth_colours(depth_mm: Array) -> Array:
    """From light at 1 m to dark at 200 m on a log scale, and black where nothing is hit."""
    near, far = np.log(_DEPTH_SPAN_M)
    place = (np.log(np.maximum(depth_mm, 1) / 1000) - near) / (far - near)
    stops = np.linspace(0, 1, len(_NEAR_TO_FAR))
    colours = np.stack([np.interp(place, stops, channel) for channel in _NEAR_TO_FAR.T], axis=-1)
    return np.asarray(colours * (depth_mm > 0)[..., None], np.uint8)


def difference_colours(one: Array, other: Array) -> Array:
    """Black where two maps agree. Any difference is red, and turns white as it grows."""
    with np.errstate(invalid="ignore"):
        apart = np.nan_to_num(np.abs(one.astype(float) - other), nan=255, posinf=255)
    apart[(one == other) | (np.isnan(one) & np.isnan(other))] = 0
    apart = apart.reshape(*one.shape[:2], -1).max(axis=-1)
    pale = np.clip(8 * apart, 0, 255)
    return np.stack([255 * (apart > 0), pale, pale], axis=-1).astype(np.uint8)


def masks_layer(frame: Frame, size: Size) -> Picture:
    if frame.instance is None:
        return Image.new("RGBA", size)
    opacity = np.where(frame.instance > 0, 110, 0).astype(np.uint8)
    return picture(np.dstack([INSTANCE_COLOURS[frame.instance % 256], opacity]), size)


def depth_layer(frame: Frame, size: Size) -> Picture:
    if frame.distance_mm is None:
        return Image.new("RGBA", size)
    return picture(depth_colours(frame.distance_mm), size).convert("RGBA")


def canvas(frame: Frame, size: Size) -> tuple[Picture, ImageDraw.ImageDraw, float]:
    assert frame.image is not None
    layer = Image.new("RGBA", size)
    return layer, ImageDraw.Draw(layer), size[0] / frame.image.shape[1]


def on_canvas(points: Array) -> list[float]:
    return list(np.clip(np.nan_to_num(points), -20_000, 20_000).ravel().tolist())


def boxes_layer(frame: Frame, size: Size, names: Mapping[int, str]) -> Picture:
    """Each visible box, named if there is room. One below the `visible` threshold is faint."""
    layer, pen, scale = canvas(frame, size)
    for row in [] if frame.objects is None else frame.objects:
        if not row["box"].any():
            continue
        left, top, right, bottom = on_canvas(row["box"] * scale)
        clear = "visible" not in row.dtype.names or row["visible"]
        colour = (*colour_of(row["instance"]), 255 if clear else 120)
        pen.rectangle((left, top, max(left, right - 1), max(top, bottom - 1)), outline=colour)
        if clear and bottom - top >= 24:
            name = names.get(int(row["label"]), str(row["label"]))
            corner = left + 1, max(0, top - 12)
            pen.rectangle(
                (left, corner[1], left + pen.textlength(name) + 1, corner[1] + 11), colour
            )
            pen.text(corner, name, "black")
    return layer


def keypoints_layer(frame: Frame, size: Size, names: Sequence[str]) -> Picture:
    """Limbs in white, visible joints in green and hidden ones in red."""
    layer, pen, scale = canvas(frame, size)
    if frame.objects is None or "keypoints" not in (frame.objects.dtype.names or ()):
        return layer
    limbs = [list(map(names.index, limb)) for limb in _LIMBS if set(limb) <= set(names)]
    for joints in frame.objects["keypoints"][frame.objects["pixels"] > 0]:
        places = (joints[:, :2].astype(float) + 0.5) * scale - 0.5
        for ends in limbs:
            if joints[ends, 2].all():
                pen.line(on_canvas(places[ends]), (255, 255, 255, 200))
        for place, flag in zip(places, joints[:, 2], strict=True):
            if flag:
                pen.ellipse(
                    on_canvas(np.array([place - 1, place + 1])), "lime" if flag == 2 else "red"
                )
    return layer


def marks_layer(frame: Frame, size: Size, marks: Iterable[Sequence[int]]) -> Picture:
    """A ring round each (column, row), such as a clause's worst pixel."""
    layer, pen, scale = canvas(frame, size)
    for mark in marks:
        centre = (np.array(mark, float) + 0.5) * scale
        for radius, colour in ((11, "black"), (9, "yellow")):
            pen.ellipse(on_canvas(np.array([centre - radius, centre + radius])), None, colour, 2)
    return layer


Layer = Callable[[Frame, Size], Picture]


def layers_for(names: Mapping[int, str], keypoints: Sequence[str]) -> dict[str, Layer]:
    """Transparent overlays, from the lowest, for frames with these classes and keypoints."""
    return {
        "depth": depth_layer,
        "masks": masks_layer,
        "boxes": partial(boxes_layer, names=names),
        "keypoints": partial(keypoints_layer, names=keypoints),
    }


def label_layers(classes: Classes) -> list[Layer]:
    """Masks, boxes and keypoints."""
    layers = layers_for(classes.names, classes.keypoints)
    return [layer for name, layer in layers.items() if name != "depth"]


def overlay(
    frame: Frame, size: Size, layers: Iterable[Layer] = (), marks: Iterable[Sequence[int]] = ()
) -> Picture:
    """The frame's image under some layers."""
    assert frame.image is not None
    result = picture(frame.image, size).convert("RGBA")
    for layer in [*(draw(frame, size) for draw in layers), marks_layer(frame, size, marks)]:
        result.alpha_composite(layer)
    return result.convert("RGB")


def sheet(
    tiles: Sequence[Picture],
    captions: Sequence[str] = (),
    columns: int = 4,
    heading: Sequence[str] = (),
) -> Picture:
    """Tiles of one size in a grid, each over its caption, under some lines of text."""
    font, columns = ImageFont.load_default(13), min(columns, len(tiles))
    across = max([tiles[0].width, *(math.ceil(font.getlength(c)) for c in captions)]) + _GAP_PX
    down = tiles[0].height + _GAP_PX + (_LINE_PX if captions else 0)
    width = columns * across + _GAP_PX
    lines = [part for line in heading for part in textwrap.wrap(line, max(20, width // 7))]
    top = _GAP_PX + _LINE_PX * len(lines) + (_GAP_PX if lines else 0)
    page = blank((width, top + math.ceil(len(tiles) / columns) * down))
    pen = ImageDraw.Draw(page)
    for number, line in enumerate(lines):
        pen.text((_GAP_PX, _GAP_PX + number * _LINE_PX), line, _INK, font)
    for number, tile in enumerate(tiles):
        left, upper = _GAP_PX + number % columns * across, top + number // columns * down
        page.paste(tile, (left, upper))
        if captions:
            pen.text((left, upper + tile.height + 2), captions[number], _INK, font)
    return page


def png_bytes(drawn: Picture) -> bytes:
    buffer = io.BytesIO()
    drawn.save(buffer, "PNG", compress_level=3)
    return buffer.getvalue()
