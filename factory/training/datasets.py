"""PyTorch datasets over a release, a mix or a stream, with samples as torchvision has them.

Over a stream each is an `IterableDataset`. Images are float32 from 0 to 1, with channels first.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from framegate.factory.choosing.mixing import Mix
from framegate.factory.store.frames import Frames
from framegate.factory.training.streaming import Stream
from framegate.gate.errors import InputError
from framegate.renderer.classes import EGO_VEHICLE, UNLABELLED
from framegate.renderer.data.outputs import NO_STEP, VISIBLE
from framegate.renderer.frame import Array, Frame

try:
    import torch
    from torch.utils.data import Dataset, IterableDataset
    from torchvision import tv_tensors
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("framegate's datasets need the extra `torch`") from error

Source = Frames | Mix | Stream
Sample = tuple[Any, ...]
Transforms = Callable[..., Any] | None  # given all parts of a sample, as torchvision's v2 are

IGNORED = 255


def detection(
    frames: Source,
    classes: Sequence[str] | None = None,
    *,
    masks: bool = False,
    keypoints: bool = False,
    transforms: Transforms = None,
) -> "Indexed | Streamed":
    """`image, target`, for every object that shows a pixel. Labels count from 1, after background.

    The target has `boxes`, `labels`, `area`, `iscrowd`, `image_id`, and what else is asked for.
    """
    _require(frames, "objects", *["instance"] * masks)
    names = _chosen(classes, frames.class_table.countable)
    labels = _numbering(frames, names, first=1, others=0)
    convert = partial(_detection, labels, masks, keypoints)
    return _dataset(frames, _Samples(convert, transforms), ["background", *names])


def segmentation(
    frames: Source, classes: Sequence[str] | None = None, *, transforms: Transforms = None
) -> "Indexed | Streamed":
    """`image, mask`. The mask is (H, W) int64: a position among the classes, or `IGNORED`.

    By default they are all but `unlabelled` and `ego_vehicle`.
    """
    _require(frames, "semantic")
    known = dict(sorted(frames.classes.items()))
    usual = [name for label, name in known.items() if label not in (UNLABELLED, EGO_VEHICLE)]
    names = _chosen(usual if classes is None else classes, list(known.values()))
    convert = partial(_segmentation, _numbering(frames, names, first=0, others=IGNORED))
    return _dataset(frames, _Samples(convert, transforms), names)


def depth(frames: Source, *, transforms: Transforms = None) -> "Indexed | Streamed":
    """`image, depth_m, valid`, the last two (H, W). Depth is 0, and not valid, in the sky.

    It is along the optical axis; or along each ray, through a lens that stores range.
    """
    _require(frames)
    _require(frames, "range_mm" if "range_mm" in frames.fields else "depth_mm")
    return _dataset(frames, _Samples(_depth, transforms), [])


def flow(
    frames: Source, *, occluded: bool = True, transforms: Transforms = None
) -> "Indexed | Streamed":
    """`image, next_image, flow, valid`, for each frame whose clip's next step is there too.

    Flow is (2, H, W) pixels, x then y. Without `occluded`, only points that stay in view are valid.
    """
    _require(frames, "flow", "occlusion")
    return _dataset(frames, _Samples(partial(_flow, occluded), transforms, steps=2), [])


def collate_detections(samples: Sequence[Sample]) -> tuple[list[Any], list[Any]]:
    """A DataLoader's `collate_fn`: lists of images and targets, as torchvision's detectors take."""
    return [image for image, _ in samples], [target for _, target in samples]


def _require(frames: Source, *fields: str) -> None:
    if not isinstance(frames, Source):
        raise InputError("a dataset takes what open_release, mix or stream returns")
    if missing := [name for name in fields if name not in frames.fields]:
        how = ". Flow takes a `clip` section and `labels: {flow: true}`" * ("flow" in missing)
        raise InputError(f"these frames have no {' or '.join(missing)}{how}")


def _chosen(asked: Sequence[str] | None, known: Sequence[str]) -> list[str]:
    names = list(known if asked is None else [asked] if isinstance(asked, str) else asked)
    if not names or len(set(names)) < len(names) or not set(names) <= set(known):
        raise InputError(f"classes must be some of {', '.join(known)}, each once; not {asked}")
    return names


def _numbering(frames: Source, names: Sequence[str], first: int, others: int) -> Array:
    """The dataset's label for each of the frames' class ids."""
    labels, ids = np.full(256, others, np.int64), frames.class_table.ids
    labels[[ids[name] for name in names]] = range(first, first + len(names))
    return labels


def _image(frame: Frame) -> Any:
    assert frame.image is not None
    return tv_tensors.Image(np.ascontiguousarray(frame.image.transpose(2, 0, 1), "f4") / 255)


def _detection(labels: Array, masks: bool, keypoints: bool, number: int, frame: Frame) -> Sample:
    assert frame.objects is not None
    rows = frame.objects[(frame.objects["pixels"] > 0) & (labels[frame.objects["label"]] > 0)]
    image, boxes = _image(frame), torch.from_numpy(rows["box"].astype("f4"))
    target = {
        "boxes": tv_tensors.BoundingBoxes(boxes, format="XYXY", canvas_size=image.shape[1:]),
        "labels": torch.from_numpy(labels[rows["label"]]),
        "area": torch.from_numpy(rows["pixels"].astype("f4")),
        "iscrowd": torch.zeros(len(rows), dtype=torch.int64),
        "image_id": number,
    }
    if masks:
        target["masks"] = tv_tensors.Mask(
            (frame.instance == rows["instance"][:, None, None]).view("u1")
        )
    if keypoints:
        if "keypoints" not in (rows.dtype.names or ()):
            raise InputError("these frames' objects have no keypoints")
        points = rows["keypoints"].astype("f4")
        points[points[..., 2] > 0, :2] += 0.5  # into the boxes' coordinates
        target["keypoints"] = torch.from_numpy(points)
    return image, target


def _segmentation(labels: Array, _: int, frame: Frame) -> Sample:
    return _image(frame), tv_tensors.Mask(labels[frame.semantic])


def _depth(_: int, frame: Frame) -> Sample:
    assert frame.distance_mm is not None
    metres = frame.distance_mm.astype("f4") / 1000
    return _image(frame), tv_tensors.Mask(metres), tv_tensors.Mask(metres > 0)


def _flow(occluded: bool, _: int, frame: Frame, following: Frame) -> Sample:
    assert frame.flow is not None
    valid = frame.occlusion != NO_STEP if occluded else frame.occlusion == VISIBLE
    valid &= np.isfinite(frame.flow).all(axis=2)
    pixels = np.ascontiguousarray(np.nan_to_num(frame.flow).transpose(2, 0, 1))
    return _image(frame), _image(following), torch.from_numpy(pixels), torch.from_numpy(valid)


class _Samples:
    """Makes a sample of a number and so many steps of a clip."""

    def __init__(
        self, convert: Callable[..., Sample], transforms: Transforms, steps: int = 1
    ) -> None:
        self._convert, self._transforms, self.steps = convert, transforms, steps

    def __call__(self, number: int, frames: Sequence[Frame]) -> Any:
        sample = self._convert(number, *frames)
        return self._transforms(*sample) if self._transforms else sample


def _dataset(frames: Source, samples: _Samples, classes: list[str]) -> "Indexed | Streamed":
    if isinstance(frames, Stream):
        return Streamed(frames, samples, classes)
    return Indexed(frames if isinstance(frames, Mix) else Mix([frames]), samples, classes)


class Indexed(Dataset[Any]):
    """Of stored frames. `classes` has the name of each label."""

    def __init__(self, frames: Mix, samples: _Samples, classes: list[str]) -> None:
        self._frames, self._samples, self.classes = frames, samples, classes
        begins = [_begins_a_window(part, samples.steps) for part in frames.parts]
        self._places = frames.places[frames.interleaved(begins)]

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, index: int) -> Any:
        source, first = self._places[index].tolist()
        positions = range(first, first + self._samples.steps)
        frames = [self._frames.frame_of(source, position) for position in positions]
        return self._samples(index % len(self), frames)


def _begins_a_window(frames: Frames, steps: int) -> Array:
    """For each frame, whether its clip's next steps are among these frames too."""
    numbers, length = frames.numbers, frames.release.header.steps
    followed = [np.isin(numbers + step, numbers) for step in range(steps)]
    return np.asarray(np.all(followed, axis=0) & (numbers % length + steps <= length))


class Streamed(IterableDataset[Any]):
    """Of a stream, whose position it saves and loads. `classes` has the name of each label."""

    def __init__(self, frames: Stream, samples: _Samples, classes: list[str]) -> None:
        self._frames, self._samples, self.classes = frames, samples, classes

    def __iter__(self) -> Iterator[Any]:
        return (self._samples(*window) for window in self._frames.windows(self._samples.steps))

    def state_dict(self) -> dict[str, Any]:
        return self._frames.state_dict()

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self._frames.load_state_dict(state)
