"""LERN: a ResNet-34 of half the usual width on the LEI table."""

from typing import Any, ClassVar

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import relu

from sabatier.models.lei_features import DescriptorModel
from sabatier.models.network import Batch, NetworkSettings, Output

BLOCKS = (3, 4, 6, 3)


class LernSettings(NetworkSettings):
    width: int = Field(256, ge=8, le=2048)  # channels of the last stage; each earlier one has half
    depth: int = Field(len(BLOCKS), ge=1, le=len(BLOCKS))  # stages


def convolution(inputs: int, outputs: int, size: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), nn.BatchNorm2d(outputs)
    )


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = 1 if inputs == outputs else 2
        self.first = convolution(inputs, outputs, 3, stride)
        self.second = convolution(outputs, outputs, 3)
        self.skip = nn.Identity() if stride == 1 else convolution(inputs, outputs, 1, stride)
        # Each block starts as its skip path, which lets 34 layers learn from few rows and epochs.
        nn.init.zeros_(self.second.get_parameter("1.weight"))

    def forward(self, maps: Tensor) -> Tensor:
        return relu(self.second(relu(self.first(maps))) + self.skip(maps))


class LERN(DescriptorModel):
    Settings = LernSettings
    defaults: ClassVar[dict[str, Any]] = {
        "train": {"epochs": 60, "batch_size": 64, "learning_rate": 2e-3}
    }
    presets: ClassVar[dict[str, dict[str, Any]]] = DescriptorModel.presets | {
        "light": {"model": {"width": 64}, "train": {"learning_rate": 5e-3}}
    }

    def __init__(self, settings: LernSettings) -> None:
        super().__init__(settings)
        self.feature_width = settings.width
        widths = [settings.width >> halvings for halvings in reversed(range(settings.depth))]
        channels = [width for width, n in zip(widths, BLOCKS, strict=False) for _ in range(n)]
        blocks = map(Block, channels[:1] + channels[:-1], channels, strict=True)
        self.body = nn.Sequential(convolution(1, channels[0], 1), nn.ReLU(), *blocks)
        self.head = nn.Linear(settings.width, 1)

    def forward(self, batch: Batch) -> Output:
        table = batch["table"][:, None].to(memory_format=torch.channels_last)
        features = self.body(table).mean(dim=(2, 3))
        return Output(self.head(features).T, features[None])
