"""Gradient descent over packed graphs."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from sabatier.errors import SabatierError
from sabatier.graphs.packed import Graphs
from sabatier.models.network import Batch, as_tensors
from sabatier.models.predictor import Predictor
from sabatier.progress import track
from sabatier.ragged import ranges
from sabatier.training.checkpoint import Checkpoint, Progress
from sabatier.training.device import repeatable
from sabatier.training.losses import multi_task_loss
from sabatier.training.settings import TrainSettings
from sabatier.training.targets import Targets

CHECKPOINT_SECONDS = 5.0
WARM_UP_SHARE = 0.05
EpochCallback = Callable[[dict[str, float]], None]


@dataclass(frozen=True)
class TrainingSet:
    graphs: Graphs
    targets: Targets
    atom_offsets: np.ndarray  # of `targets.d_band`
    train: np.ndarray  # rows with an adsorption energy
    valid: np.ndarray

    @cached_property
    def auxiliary_rows(self) -> dict[str, np.ndarray]:
        """The rows that have each auxiliary label."""
        has_d_band = np.add.reduceat(np.isfinite(self.targets.d_band), self.atom_offsets[:-1]) > 0
        has_total = np.isfinite(self.targets.total_energy)
        return {"d_band": np.flatnonzero(has_d_band), "total_energy": np.flatnonzero(has_total)}

    def labels(self, rows: np.ndarray, graphs: Graphs, tasks: list[str]) -> dict[str, np.ndarray]:
        """Each row serves either the adsorption task or the auxiliary ones."""
        auxiliary = graphs.graphs["auxiliary"]
        labels = {"energy": np.where(auxiliary, np.nan, self.targets.energy[rows])}
        if "total_energy" in tasks:
            labels["total_energy"] = np.where(auxiliary, self.targets.total_energy[rows], np.nan)
        if "d_band" in tasks:
            atoms = ranges(self.atom_offsets[rows], np.diff(graphs.node_offsets))
            labels["d_band"] = np.where(auxiliary[graphs.owner], self.targets.d_band[atoms], np.nan)
        return labels


def epoch_batches(
    predictor: Predictor, data: TrainingSet, settings: TrainSettings, epoch: int
) -> Iterator[tuple[Batch, dict[str, Tensor]]]:
    """One pass over the adsorption rows, each batch joined by rows for the auxiliary tasks."""
    random = np.random.default_rng([settings.seed, epoch])
    pools = {
        task: rows
        for task, rows in data.auxiliary_rows.items()
        if len(rows) and getattr(settings.weights, task) > 0
    }
    steps = math.ceil(len(data.train) / settings.batch_size)
    for adsorbed in np.array_split(random.permutation(data.train), steps):
        drawn = [random.choice(pool, settings.bulk_batch_size) for pool in pools.values()]
        rows = np.concatenate([adsorbed, *drawn])
        graphs = data.graphs.take(rows)
        graphs.graphs["auxiliary"] = np.arange(len(rows)) >= len(adsorbed)
        labels = data.labels(rows, graphs, list(pools))
        batch = predictor.collate(graphs, data.targets.source[rows], auxiliary=bool(pools))
        yield batch, as_tensors(labels, predictor.scale.device)


def learning_rate(settings: TrainSettings, history: list[dict[str, float]]) -> float:
    """The rate of the next epoch. It follows from the history alone, so a resumed run is exact."""
    epoch = len(history)
    if settings.schedule == "exponential":
        return settings.learning_rate * 0.99**epoch
    if settings.schedule == "cosine":
        warm_up = min(1.0, (epoch + 1) / (WARM_UP_SHARE * settings.epochs))
        return (
            settings.learning_rate * warm_up * math.cos(math.pi / 2 * epoch / settings.epochs) ** 2
        )
    rate, best, waited = settings.learning_rate, math.inf, 0
    for row in history:
        best, waited = (row["valid_mae"], 0) if row["valid_mae"] < best else (best, waited + 1)
        if waited > 5:
            rate, waited = max(0.7 * rate, 1e-8), 0
    return rate


def make_optimiser(predictor: Predictor, settings: TrainSettings) -> torch.optim.Optimizer:
    return torch.optim.AdamW(
        [parameter for parameter in predictor.parameters() if parameter.requires_grad],
        weight_decay=settings.weight_decay,
        amsgrad=settings.amsgrad,
        fused=True,
    )


def run_epoch(
    predictor: Predictor,
    optimiser: torch.optim.Optimizer,
    data: TrainingSet,
    settings: TrainSettings,
    epoch: int,
) -> float:
    """Take every step of one epoch, and return the mean loss."""
    predictor.train()
    torch.manual_seed(settings.seed * 1_000_003 + epoch)
    losses = []
    with repeatable(predictor.scale.device):
        for batch, labels in epoch_batches(predictor, data, settings, epoch):
            loss = multi_task_loss(predictor(batch), labels, settings)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            losses.append(loss.detach())
    return float(torch.stack(losses).mean())


def fit(
    predictor: Predictor,
    data: TrainingSet,
    settings: TrainSettings,
    checkpoint: Checkpoint | None = None,
    on_epoch: EpochCallback | None = None,
) -> list[dict[str, float]]:
    """Train in place, and return one row of history for each epoch."""
    optimiser = make_optimiser(predictor, settings)
    progress = checkpoint.restore(predictor, optimiser) if checkpoint else Progress()
    valid = list(predictor.batches(data.graphs.take(data.valid), data.targets.source[data.valid]))
    saved = time.monotonic()
    for epoch in track(range(len(progress.history), settings.epochs), "Training"):
        rate = optimiser.param_groups[0]["lr"] = learning_rate(settings, progress.history)
        loss = run_epoch(predictor, optimiser, data, settings, epoch)
        with torch.no_grad(), repeatable(predictor.scale.device):
            energy = torch.cat([predictor.eval()(batch).energy.mean(dim=0) for batch in valid])
        errors = np.abs(energy.cpu().numpy() - data.targets.energy[data.valid])
        error = float(errors.mean() * float(predictor.scale))
        if not math.isfinite(loss + error):
            raise SabatierError(
                f"training diverged in epoch {epoch + 1}; lower train.learning_rate"
            )
        if settings.keep == "best" and all(error < row["valid_mae"] for row in progress.history):
            progress.kept = predictor.arrays()
        progress.history.append(
            {"epoch": epoch + 1, "train_loss": loss, "valid_mae": error, "learning_rate": rate}
        )
        if checkpoint and time.monotonic() - saved > CHECKPOINT_SECONDS:
            checkpoint.save(predictor, optimiser, progress)
            saved = time.monotonic()
        if on_epoch:
            on_epoch(progress.history[-1])
    if progress.kept:
        predictor.load_arrays(progress.kept)
    return progress.history
