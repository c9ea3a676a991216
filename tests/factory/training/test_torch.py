"""The datasets, through PyTorch's loaders and torchvision's models and transforms."""

import os
import re
import subprocess
import sys
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from toy_runs import HERE, TOY

from framegate.factory import load_config, mix, open_release, stream
from framegate.gate.errors import InputError, RefusedError

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def datasets():
    """Imported here, so that the quick tests never load PyTorch."""
    from framegate.factory.training import datasets

    return datasets


def toys(renderer="toys:Toy", **options):
    return stream(TOY, frames=130, renderer=renderer, **options)


def test_workers_share_a_stream_and_pass_on_a_refusal():
    from torch.utils.data import DataLoader

    images = [f.image.tobytes() for f in DataLoader(toys(), None, num_workers=2)]
    assert sorted(images) == sorted(frame.image.tobytes() for frame in toys())
    with pytest.raises(RefusedError, match="refused frames 20 to 39"):
        list(DataLoader(toys("toys:Coarse"), None, num_workers=2))


def test_distributed_ranks_and_their_workers_repeat_no_frame(tmp_path):
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    environment["PYTHONPATH"] = os.pathsep.join([str(HERE), *sys.path])
    command = [sys.executable, Path(__file__).with_name("ranks.py"), tmp_path / "group"]
    ranks = [
        subprocess.Popen([*command, rank], env=environment, stdout=subprocess.PIPE) for rank in "01"
    ]
    try:
        shards = [list(map(int, rank.communicate(timeout=300)[0].split())) for rank in ranks]
    finally:
        for rank in ranks:
            rank.kill()
    assert all(shards) and sorted(shards[0] + shards[1]) == [n for n, _ in toys().numbered()]


@pytest.mark.parametrize("workers", [0, 2])
def test_a_stateful_loader_resumes_at_the_next_batch(datasets, workers):
    from torchdata.stateful_dataloader import StatefulDataLoader

    def loader():
        dataset = datasets.detection(toys(shuffle=True))
        return StatefulDataLoader(
            dataset, 4, num_workers=workers, collate_fn=datasets.collate_detections
        )

    def numbers(batches):
        return [target["image_id"] for _, targets in batches for target in targets]

    first, second = loader(), loader()
    begun = numbers(islice(first, 11))
    second.load_state_dict(first.state_dict())
    assert begun + numbers(second) == numbers(loader())


def test_detection_has_the_frames_labels_and_trains_torchvisions_models(datasets, tilted_street):
    import torch
    from torchvision.models.detection import MaskRCNN
    from torchvision.models.detection.anchor_utils import AnchorGenerator
    from torchvision.transforms import v2

    frames = open_release(tilted_street, "train", where="has(person)")
    dataset = datasets.detection(frames, ["car", "person"], masks=True, keypoints=True)
    assert dataset.classes == ["background", "car", "person"]
    on_the_body = []
    for (image, target), frame in zip(dataset, frames, strict=True):
        rows = frame.objects[
            (frame.objects["pixels"] > 0) & np.isin(frame.objects["label"], (24, 26))
        ]
        assert np.array_equal((255 * image).round().permute(1, 2, 0), frame.image)
        assert target["boxes"].tolist() == rows["box"].tolist()
        assert target["labels"].tolist() == [{26: 1, 24: 2}[label] for label in rows["label"]]
        assert target["masks"].sum((1, 2)).tolist() == rows["pixels"].tolist()
        for mask, points in zip(target["masks"], target["keypoints"], strict=True):
            on_the_body += [mask[int(y), int(x)] for x, y, flag in points[5:] if flag == 2]
    assert np.mean(on_the_body) > 0.85

    image, target = datasets.detection(frames, masks=True, transforms=v2.RandomHorizontalFlip(1))[0]
    columns = np.flatnonzero(target["masks"][0].any(0))
    assert target["boxes"][0, ::2].tolist() == [columns[0], columns[-1] + 1]
    assert np.array_equal(image, dataset[0][0].flip(2))
    backbone = torch.nn.Conv2d(3, 4, 8, 8)
    anchors = AnchorGenerator(((16, 64),), ((1.0,),))
    model = MaskRCNN(
        backbone, 10, 180, 320, rpn_anchor_generator=anchors, box_batch_size_per_image=4
    )
    losses = model(*datasets.collate_detections([(image, target)]))
    assert "loss_mask" in losses and torch.isfinite(sum(losses.values()))


def test_segmentation_and_depth_batch_and_follow_a_flip(datasets, tilted_street):
    from torch.utils.data import DataLoader
    from torchvision.transforms import v2

    frames, flip = open_release(tilted_street, "train"), v2.RandomHorizontalFlip(1)
    dataset = datasets.segmentation(frames, ["sky", "road"], transforms=flip)
    _, masks = next(iter(DataLoader(dataset, 3)))
    _, depths, valid = next(iter(DataLoader(datasets.depth(frames, transforms=flip), 3)))
    for at, frame in enumerate(frames[:3]):
        due = np.select([frame.semantic == 23, frame.semantic == 7], [0, 1], datasets.IGNORED)
        assert np.array_equal(masks[at].flip(1), due)
        assert np.allclose(depths[at].flip(1), frame.depth_mm / 1000, rtol=2**-22)
        assert np.array_equal(valid[at].flip(1), frame.semantic != 23)
    usual = datasets.segmentation(mix([frames]))
    assert len(usual.classes) == 19 and usual[0][1].max() < 19


def test_flow_carries_each_image_onto_the_next_of_its_clip(datasets, short_drive):
    dataset = datasets.flow(open_release(short_drive), occluded=False)
    assert len(dataset) == 6
    for image, following, flow, valid in dataset:
        rows, columns = np.nonzero(valid.numpy())
        moved = np.rint([rows, columns] + flow.numpy()[::-1, rows, columns]).astype(int)
        there = following[:, moved[0].clip(0, 95), moved[1].clip(0, 255)]
        here = image[:, rows, columns]
        assert (there - here).abs().mean() < (following[:, rows, columns] - here).abs().mean()


def test_flow_from_a_stream_is_that_of_its_release(datasets, small_drive):
    config = load_config("drive", open_release(small_drive).release.header.config)
    streamed, stored = datasets.flow(stream(config)), datasets.flow(open_release(small_drive))
    for one, other in zip(streamed, stored, strict=True):
        assert all(np.array_equal(a, b) for a, b in zip(one, other, strict=True))


def test_what_the_frames_lack_is_named(datasets, tilted_street):
    with pytest.raises(InputError, match=r"no flow.*`clip` section"):
        datasets.flow(open_release(tilted_street))
    with pytest.raises(InputError, match="some of person, rider"):
        datasets.detection(open_release(tilted_street), ["road"])
    with pytest.raises(InputError, match="what open_release, mix or stream returns"):
        datasets.depth(tilted_street)


def test_the_readmes_training_example_learns(tmp_path):
    examples = re.findall(
        r"```python\n(.*?)```", (HERE.parents[1] / "README.md").read_text(), re.DOTALL
    )
    (script,) = (example for example in examples if "stream(" in example)
    (tmp_path / "train.py").write_text(script)
    one_thread = os.environ | {"OMP_NUM_THREADS": "1"}  # since other tests run beside it
    done = subprocess.run(
        [sys.executable, "train.py"], cwd=tmp_path, env=one_thread, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    losses = [float(line.split()[-1]) for line in done.stdout.splitlines()]
    assert losses[-1] < losses[0] / 2
