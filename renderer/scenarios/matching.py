"""Whether a scene's labels meet a requirement."""

from collections.abc import Iterator

import numpy as np

from framegate.renderer.data.scene import Scene
from framegate.renderer.frame import Array, Frame
from framegate.renderer.spec.models import AGES, MODELS, POSTURES
from framegate.renderer.spec.program import Program
from framegate.renderer.spec.requirements import OF_DRAWS, RANGES, Requirement, limits_of

_BOXES = {"height_px": "box", "amodal_height_px": "amodal_box"}
_NAMES = {"age": AGES, "posture": POSTURES}


def values_of(objects: Array, key: str) -> Array:
    """What one of a requirement's ranges limits."""
    if key in _BOXES:
        return np.asarray(objects[_BOXES[key]][:, 3] - objects[_BOXES[key]][:, 1], float)
    return np.asarray(objects[key], float)


def _is_hidden_by(frame: Frame, row: np.void, occluders: Array, of: Array) -> bool:
    """Of the pixels in its amodal box that are nearer than all of its own, most have one of these
    values in the map `of`; and those are at least half as many as it has hidden."""
    assert frame.instance is not None and frame.distance_mm is not None
    left, top, right, bottom = np.maximum(row["amodal_box"], 0)
    box = np.s_[top:bottom, left:right]
    distance_mm = frame.distance_mm[box]
    nearest_mm = distance_mm[frame.instance[box] == row["instance"]].min()
    in_front = of[box][(distance_mm > 0) & (distance_mm < nearest_mm)]
    theirs, hidden = np.isin(in_front, occluders).sum(), row["amodal_pixels"] - row["pixels"]
    return bool(2 * theirs > len(in_front) and 2 * theirs >= hidden > 0)


class Matcher:
    """One requirement, ready to try scenes against."""

    def __init__(self, requirement: Requirement, program: Program) -> None:
        self.requirement, self._ids = requirement, program.class_table.ids
        self.least, self.most = limits_of(requirement.count)
        named = filter(None, (requirement.population, requirement.hidden_by))
        self._groups = {name: program.scene.groups_of(name) for name in named}

    def _instances(self, scene: Scene, key: str, name: str) -> Array:
        """The ids of the things that drew this population, age or posture."""
        instances = scene.instances[scene.instances["instance"] > 0]
        instances = instances[instances["owner"] > 0]
        things = scene.record["things"][instances["owner"] - 1]
        if key == "population":
            chosen = np.isin(things["group"], self._groups[name])
        else:
            is_person = things["model"] == MODELS.index("person")
            chosen = is_person & (things[key] == _NAMES[key].index(name))
        return np.asarray(instances["instance"][chosen])

    def is_hopeless(self, scene: Scene) -> bool:
        """Whether it lacks the things, which is known before anything is drawn."""
        given = ((key, getattr(self.requirement, key)) for key in OF_DRAWS)
        return any(len(self._instances(scene, k, name)) < self.least for k, name in given if name)

    def _meet(self, key: str, objects: Array, scene: Scene, frame: Frame) -> Array:
        wanted = getattr(self.requirement, key)
        if key == "label":
            return np.asarray(objects["label"] == self._ids[wanted])
        if key in OF_DRAWS:
            return np.isin(objects["instance"], self._instances(scene, key, wanted))
        if key in RANGES:
            (least, most), values = limits_of(wanted), values_of(objects, key)
            return np.asarray((values >= least) & (values <= most))
        assert frame.instance is not None and frame.semantic is not None
        if self._groups[wanted]:
            occluders = self._instances(scene, "population", wanted), frame.instance
        else:
            occluders = np.array([self._ids[wanted]]), frame.semantic
        return np.array([_is_hidden_by(frame, row, *occluders) for row in objects], bool)

    def narrowed(self, scene: Scene, frame: Frame) -> Iterator[Array]:
        """The visible objects; then, for each key in turn, those that meet it too."""
        assert frame.objects is not None
        yield (objects := frame.objects[frame.objects["visible"]])
        for key in self.requirement.object_keys:
            yield (objects := objects[self._meet(key, objects, scene, frame)])

    def is_met(self, scene: Scene, frame: Frame) -> bool:
        *_, objects = self.narrowed(scene, frame)
        return self.least <= len(objects) <= self.most
