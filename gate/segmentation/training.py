"""The one way in which the network is trained, whatever it is trained on."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from itertools import cycle, islice

import numpy as np
import torch
from llvmlite.binding import get_host_cpu_features
from torch import Tensor
from torch.nn import functional

from framegate.gate.segmentation.examples import IGNORED, Example, crops
from framegate.gate.segmentation.network import Network, resized
from framegate.renderer.frame import Array

CROPS_A_STEP = 6

_BACKBONE_RATE, _HEAD_RATE, _WEIGHT_DECAY = 3e-4, 3e-3, 0.01
_WARM_UP_SHARE = 0.05
_MOST_GRADIENT = 5.0
_JITTER = 0.4  # the most that the log of brightness, contrast or saturation changes
_TINT = 0.08  # and the log of one channel's gain


def device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def precision() -> torch.dtype:
    """bfloat16 halves the time on a CPU that has it, and takes 12 times as long on others."""
    native = device().type == "cpu" and get_host_cpu_features().get("avx512bf16")
    return torch.bfloat16 if native else torch.float32


def _autocast() -> AbstractContextManager[object]:
    return torch.autocast("cpu", enabled=precision() == torch.bfloat16)


def _colours(images: Sequence[Array]) -> Tensor:
    return torch.from_numpy(np.stack(images)).to(device()).permute(0, 3, 1, 2) / 255


def _jittered(images: Tensor, random: np.random.Generator) -> Tensor:
    def factors(most: float, channels: int = 1) -> Tensor:
        drawn = np.exp(random.uniform(-most, most, (len(images), channels, 1, 1)))
        return torch.from_numpy(drawn.astype(np.float32)).to(images.device)

    images = images * factors(_JITTER) * factors(_TINT, 3)
    for axes in (1,), (1, 2, 3):  # saturation, then contrast
        images = images.mean(axes, keepdim=True).lerp(images, factors(_JITTER))
    return images.clamp(0, 1).contiguous(memory_format=torch.channels_last)


def train(
    sources: Sequence[Sequence[Example]],
    classes: int,
    steps: int,
    seed: int,
    advance: Callable[[int], None],
) -> Network:
    """The sources take turns to give a step's crops, so a small one counts as much as a large."""
    random = np.random.default_rng(seed)
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(seed)
        network = Network(classes)
    network.to(device(), memory_format=torch.channels_last)  # type: ignore[call-overload]
    backbone = [p for p in network.backbone.parameters() if p.requires_grad]
    head = [p for name, p in network.named_parameters() if not name.startswith("backbone")]
    optimiser = torch.optim.AdamW(
        [{"params": backbone, "lr": _BACKBONE_RATE}, {"params": head, "lr": _HEAD_RATE}],
        weight_decay=_WEIGHT_DECAY,
        fused=True,
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (_WARM_UP_SHARE * steps), 1 - step / steps)
    )
    turns = cycle([crops(source, random) for source in sources])
    for _ in range(steps):
        batch = [next(turn) for turn in islice(turns, CROPS_A_STEP)]
        images = _jittered(_colours([crop.image for crop in batch]), random)
        masks = torch.from_numpy(np.stack([crop.mask for crop in batch])).to(device()).long()
        with _autocast():
            logits = network(images)
        logits = resized(logits.float(), masks.shape[1:])
        loss = functional.cross_entropy(logits, masks, ignore_index=IGNORED, reduction="sum")
        optimiser.zero_grad()
        (loss / masks.numel()).backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(backbone + head, _MOST_GRADIENT)
        optimiser.step()
        schedule.step()
        advance(1)
    return network.eval()


def predict(network: Network, image: Array) -> Array:
    """Each pixel's likeliest class."""
    with torch.inference_mode():
        with _autocast():
            logits = network(_colours([image]))
        return resized(logits.float(), image.shape[:2])[0].argmax(0).byte().cpu().numpy()
