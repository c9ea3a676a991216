"""The table of classes that `semantic` and an object's `label` refer to."""

from typing import Annotated, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, StringConstraints, model_validator

CLASS_NAME = r"^[A-Za-z_][A-Za-z0-9_-]{0,63}$"
_Name = Annotated[str, StringConstraints(pattern=CLASS_NAME)]


class Classes(BaseModel, frozen=True):
    """A release carries its own, so reading one needs no table of today's."""

    names: dict[Annotated[int, Field(ge=0, le=255)], _Name]
    countable: list[_Name]  # each thing of these has an instance id and a row in `objects`
    keypoints: list[_Name]  # in the order of an object's `keypoints`
    posed: list[_Name] = ["person", "rider"]  # the classes whose objects can have keypoints
    states: list[_Name] = []  # by an object's `state`

    @model_validator(mode="after")
    def _named_once(self) -> Self:
        names = set(self.names.values())
        if len(names) < len(self.names) or not names >= set(self.countable):
            raise ValueError("each class needs one id and one name")
        return self

    @property
    def ids(self) -> dict[str, int]:
        return {name: label for label, name in self.names.items()}

    @property
    def countable_ids(self) -> frozenset[int]:
        return frozenset(map(self.ids.__getitem__, self.countable))

    def is_countable(self) -> NDArray[np.bool_]:
        """For each of the 256 ids."""
        return np.isin(np.arange(256), list(self.countable_ids))


# Cityscapes' label ids.
CLASSES = {
    "unlabelled": 0,
    "ego_vehicle": 1,
    "static": 4,
    "road": 7,
    "sidewalk": 8,
    "building": 11,
    "wall": 12,
    "fence": 13,
    "pole": 17,
    "traffic_light": 19,
    "traffic_sign": 20,
    "vegetation": 21,
    "terrain": 22,
    "sky": 23,
    "person": 24,
    "rider": 25,
    "car": 26,
    "truck": 27,
    "bus": 28,
    "motorcycle": 32,
    "bicycle": 33,
}

ROAD, SIDEWALK, TERRAIN, SKY, PERSON = (
    CLASSES[name] for name in ("road", "sidewalk", "terrain", "sky", "person")
)
UNLABELLED, EGO_VEHICLE = CLASSES["unlabelled"], CLASSES["ego_vehicle"]

KEYPOINTS = (
    "nose",
    *(
        f"{side}_{joint}"
        for joint in ("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
        for side in ("left", "right")
    ),
)

STATES = ("none", "red", "amber", "green")  # what a traffic light shows

# Cityscapes gives instances to these alone, so no other renderer's frames must have more.
ROAD_USERS = ("person", "rider", "car", "truck", "bus", "motorcycle", "bicycle")

BUILT_IN_CLASSES = Classes(
    names={label: name for name, label in CLASSES.items()},
    countable=[*ROAD_USERS, "traffic_light", "traffic_sign"],
    keypoints=[*KEYPOINTS],
    states=[*STATES],
)
