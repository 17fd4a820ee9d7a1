"""The multi-task loss of equation 9, on standardised labels."""

import torch
from torch import Tensor

from sabatier.errors import SabatierError
from sabatier.models.network import Output
from sabatier.training.settings import TrainSettings


def masked_mean(errors: Tensor, label: Tensor) -> Tensor:
    """The mean over members and over the places that have a label; 0 where none has."""
    known = ~label.isnan()
    return (errors * known).sum() / (known.sum().clamp(min=1) * len(errors))


def multi_task_loss(output: Output, labels: dict[str, Tensor], settings: TrainSettings) -> Tensor:
    errors = (output.energy - labels["energy"].nan_to_num()).abs()
    if settings.loss == "likelihood":
        if output.sigma is None:
            raise SabatierError("train.loss=likelihood needs a model with an uncertainty head")
        errors = torch.log(output.sigma) + 0.5 * (errors / output.sigma).square()
    loss = settings.weights.adsorption * masked_mean(errors, labels["energy"])
    for task in sorted(labels.keys() - {"energy"}):
        errors = (getattr(output, task) - labels[task].nan_to_num()).abs()
        loss = loss + getattr(settings.weights, task) * masked_mean(errors, labels[task])
    return loss
