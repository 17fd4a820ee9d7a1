"""Keeping the start of our own processes light."""

import importlib
import sys


def import_vesin_alone() -> None:
    """vesin imports PyTorch if it can, only to accept tensors. That costs seconds and 0.6 GB."""
    if "torch" not in sys.modules:
        sys.modules["torch"] = None  # type: ignore[assignment]
        try:
            importlib.import_module("vesin")
        finally:
            del sys.modules["torch"]
