"""An ImageNet ResNet-18 under a small feature pyramid."""

from collections.abc import Sequence
from itertools import pairwise

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

BACKBONE = "timm/resnet18.a1_in1k"

_WIDTH = 64
_MEAN, _SD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # of ImageNet's colours


class _FrozenNorm(nn.Module):
    """A convolution and its frozen batch norm in one pass: the norm scales the weights."""

    scale: Tensor

    def __init__(self, convolution: nn.Conv2d, norm: nn.BatchNorm2d) -> None:
        super().__init__()
        assert norm.running_mean is not None and norm.running_var is not None
        scale = (norm.weight / (norm.running_var + norm.eps).sqrt()).detach()
        self.register_buffer("scale", scale[:, None, None, None])
        self.convolution = convolution
        self.bias = nn.Parameter((norm.bias - norm.running_mean * scale).detach())

    def forward(self, features: Tensor) -> Tensor:
        layer = self.convolution
        weight = layer.weight * self.scale
        return functional.conv2d(features, weight, self.bias, layer.stride, layer.padding)


def _freeze_norms(network: nn.Module) -> None:
    for module in list(network.modules()):
        children = list(module.named_children())
        for (first, convolution), (second, norm) in pairwise(children):
            if isinstance(convolution, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                setattr(module, first, _FrozenNorm(convolution, norm))
                setattr(module, second, nn.Identity())


def _layer(channels: int, kernel: int) -> nn.Module:
    convolution = nn.Conv2d(channels, _WIDTH, kernel, padding=kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(_WIDTH), nn.ReLU(inplace=True))


def resized(features: Tensor, size: Sequence[int]) -> Tensor:
    return functional.interpolate(features, tuple(size), mode="bilinear")


class Network(nn.Module):
    """From colours in 0 to 1 to each class's logit, at a quarter of the size."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.backbone = timm.create_model(
            f"hf-hub:{BACKBONE}", pretrained=True, features_only=True, out_indices=(1, 2, 3, 4)
        )
        _freeze_norms(self.backbone)
        for name in "conv1", "layer1":
            self.backbone.get_submodule(name).requires_grad_(False)
        self.lateral = nn.ModuleList(_layer(channels, 1) for channels in (64, 128, 256, 512))
        self.merging = nn.ModuleList(_layer(_WIDTH, 3) for _ in range(3))
        self.classifier = nn.Conv2d(_WIDTH, classes, 1)

    def forward(self, images: Tensor) -> Tensor:
        mean, sd = torch.tensor([_MEAN, _SD], device=images.device)[..., None, None]
        stages = self.backbone((images - mean) / sd)
        *finer, merged = (layer(stage) for layer, stage in zip(self.lateral, stages, strict=True))
        for layer, features in zip(self.merging, reversed(finer), strict=True):
            merged = layer(features + resized(merged, features.shape[2:]))
        logits: Tensor = self.classifier(merged)
        return logits
