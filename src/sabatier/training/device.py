"""Where training runs, and what a GPU needs to give the same weights for the same seed."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from sabatier.errors import SabatierError


def choose_device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise SabatierError("train.device is cuda, but PyTorch sees no CUDA device")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


@contextmanager
def repeatable(device: torch.device) -> Iterator[None]:
    """Left alone, CUDA adds up messages in whatever order its threads finish."""
    if device.type == "cpu" or torch.are_deterministic_algorithms_enabled():
        yield
        return
    memory: Any = torch.utils.deterministic
    filled, memory.fill_uninitialized_memory = memory.fill_uninitialized_memory, False
    torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        # Steps are short, so handing each to autograd's own thread is a good part of their time.
        with torch.autograd.set_multithreading_enabled(False):
            yield
    finally:
        torch.use_deterministic_algorithms(False)
        memory.fill_uninitialized_memory = filled
