"""The state of an unfinished run, so that a killed one goes on where it stopped."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch

from sabatier.errors import SabatierError
from sabatier.files import read_arrays, write_arrays
from sabatier.graphs.packed import Arrays
from sabatier.models.predictor import Predictor
from sabatier.progress import say


@dataclass
class Progress:
    history: list[dict[str, float]] = field(default_factory=list)  # one row for each epoch done
    kept: Arrays = field(default_factory=dict)  # the weights of the best epoch so far


@dataclass(frozen=True)
class Checkpoint:
    """A file that resumes only the run with the same data, settings and code."""

    path: Path
    fingerprint: str

    def save(
        self, predictor: Predictor, optimiser: torch.optim.Optimizer, progress: Progress
    ) -> None:
        moments = {
            f"{index}.{name}": value.cpu().numpy()
            for index, state in optimiser.state_dict()["state"].items()
            for name, value in state.items()
        }
        groups = {"weights": predictor.arrays(), "kept": progress.kept, "optimiser": moments}
        arrays = {f"{g}/{name}": a for g, group in groups.items() for name, a in group.items()}
        notes = json.dumps({"fingerprint": self.fingerprint, "history": progress.history})
        write_arrays(self.path, arrays | {"notes": np.frombuffer(notes.encode(), np.uint8)})

    def restore(self, predictor: Predictor, optimiser: torch.optim.Optimizer) -> Progress:
        if not self.path.exists():
            return Progress()
        try:
            arrays = read_arrays(self.path)
        except SabatierError:
            say(f"{self.path} is damaged; training starts afresh")
            return Progress()
        notes = json.loads(arrays["notes"].tobytes())
        if notes["fingerprint"] != self.fingerprint:
            return Progress()

        def group(name: str) -> Arrays:
            prefix = f"{name}/"
            return {k.removeprefix(prefix): a for k, a in arrays.items() if k.startswith(prefix)}

        predictor.load_arrays(group("weights"))
        state: dict[int, dict[str, torch.Tensor]] = {}
        for key, moment in group("optimiser").items():
            index, name = key.split(".")
            state.setdefault(int(index), {})[name] = torch.from_numpy(moment)
        optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
        say(f"Resuming after epoch {len(notes['history'])} from {self.path}")
        return Progress(notes["history"], group("kept"))
