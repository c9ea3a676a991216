"""Reads a YOLO folder."""

from collections.abc import Iterator
from pathlib import Path

from ruamel.yaml import YAML

from framegate.factory.exports.readers.found import Found, Thing, numbers_in, pixels_of, require


def read(folder: Path, split: str) -> Iterator[Found]:
    data = YAML(typ="safe").load(folder / "data.yaml")
    require(data["train"] != data["val"], "data.yaml validates on its training frames")
    for role in ("train", "val"):
        require((folder / data[role]).is_dir(), f"data.yaml names no folder for {role}")
    names = dict(enumerate(data["names"]))
    for number in numbers_in(folder / "images" / split, "", ".png"):
        image = pixels_of(folder / "images" / split / f"{number:06d}.png")
        height, width, things = *image.shape[:2], []
        for line in (folder / "labels" / split / f"{number:06d}.txt").read_text().splitlines():
            index, *shares = line.split()
            x, y, across, down = map(float, shares)
            left, top = (x - across / 2) * width, (y - down / 2) * height
            box = [left, top, left + across * width, top + down * height]
            things.append(Thing([names[int(index)]], box))
        yield Found(number, {"image": image}, things)
