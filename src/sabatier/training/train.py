"""From records and their split to a calibrated bundle."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from sabatier.data.records import Records
from sabatier.errors import SabatierError
from sabatier.files import sha256
from sabatier.graphs.packed import Graphs
from sabatier.graphs.rule import build_graphs
from sabatier.models.bundle import Bundle, Manifest
from sabatier.models.domain import Domain
from sabatier.models.network import Labelled
from sabatier.models.predictor import Predictor
from sabatier.models.sources import Source
from sabatier.training.calibration import fit_leverage, source_factors
from sabatier.training.checkpoint import Checkpoint
from sabatier.training.device import choose_device
from sabatier.training.evaluate import evaluate, summarise
from sabatier.training.loop import EpochCallback, TrainingSet, fit
from sabatier.training.settings import Settings
from sabatier.training.targets import (
    Targets,
    auxiliary_targets,
    find_sources,
    fit_reference,
    source_of_rows,
    spread,
)

# Weights with one row for each source.
BY_SOURCE = ("reference", "source_layer", "source_codes", "sigma_scale")


@dataclass(frozen=True)
class Trained:
    bundle: Bundle
    history: pd.DataFrame  # epoch, train_loss, valid_mae, learning_rate
    validation: pd.DataFrame  # as from `evaluate`


def train(
    records: Records,
    parts: np.ndarray,
    settings: Settings,
    graphs: Graphs | None = None,
    checkpoint: Path | None = None,
    on_epoch: EpochCallback | None = None,
    init: Bundle | None = None,
) -> Trained:
    """Train on the rows whose part is 'train'; stop and calibrate on those that are 'valid'.

    `graphs`, if already built, are those of all `records` under `settings.graph`. With `init`,
    training starts from that bundle, whose model and graph settings `settings` must repeat.
    """
    # All other rows are dropped here, so no test label can reach anything below.
    seen = np.flatnonzero(np.isin(parts, ["train", "valid"]))
    records, is_train = records.take(seen), np.asarray(parts)[seen] == "train"
    labelled = records.table["e_ads"].notna().to_numpy()
    train_rows, valid_rows = (
        np.flatnonzero(labelled & is_train),
        np.flatnonzero(labelled & ~is_train),
    )
    if not len(train_rows) or not len(valid_rows):
        raise SabatierError(
            "training needs adsorption energies in both the training and the validation part; "
            f"they have {len(train_rows)} and {len(valid_rows)}"
        )
    kind = settings.network_class
    if not kind.multi_task and (
        settings.train.weights.d_band or settings.train.weights.total_energy
    ):
        raise SabatierError(f"{settings.name} has no d-band or total-energy head to give a weight")
    if graphs is None:
        graphs = build_graphs(records.structures, kind.graph_rule, settings.graph)
    else:
        graphs = graphs.take(seen)

    sources = find_sources(records.table.iloc[train_rows])
    source = source_of_rows(records.table, sources).clip(min=0)
    train_graphs, train_source = graphs.take(train_rows), source[train_rows]
    labels = records.table["e_ads"].to_numpy(float)
    torch.manual_seed(settings.train.seed)
    predictor = Predictor(kind(settings.model), len(sources))
    if init is None:
        _fit_scales(predictor, train_graphs, train_source, labels[train_rows])
    else:
        _inherit(predictor, init, sources, train_graphs, train_source, labels[train_rows])
    reference = predictor.reference_energy(graphs.graphs["adsorbate_counts"], source)
    energy = (labels - reference) / float(predictor.scale)
    if init is None:
        predictor.network.prepare(train_graphs, energy[train_rows])

    data_hash = _hash_of(records, is_train)
    history = []
    if any(parameter.requires_grad for parameter in predictor.network.parameters()):
        is_clean = graphs.graphs["copies"] == 0
        auxiliary = auxiliary_targets(
            records, is_train & (is_clean | (not kind.encodes_clean_host))
        )
        targets = Targets(source, energy, *auxiliary)
        data = TrainingSet(graphs, targets, records.structures.offsets, train_rows, valid_rows)
        predictor.to(choose_device(settings.train.device))
        resumable = None
        if checkpoint:
            resumable = Checkpoint(checkpoint, _fingerprint(data_hash, settings, init))
        history = fit(predictor, data, settings.train, resumable, on_epoch)

    def subset(rows: np.ndarray) -> Labelled:
        return Labelled(graphs.take(rows), energy[rows], source[rows])

    predictor.cpu().eval()
    predictor.network.conclude(subset(train_rows), subset(valid_rows), predictor.standardised)
    fit_leverage(predictor, train_graphs, train_source)

    manifest = Manifest(
        name=settings.name,
        model=settings.model.model_dump(mode="json"),
        graph=settings.graph.model_dump(mode="json"),
        train=settings.train.model_dump(mode="json"),
        sources=sources,
        functional=sources[0].functional,
        domain=Domain.of(train_graphs.graphs, init.manifest.domain if init else None),
        data_sha256=data_hash,
        validation={},
    )
    validation = evaluate(Bundle(manifest, predictor), records, valid_rows, graphs)
    errors = (validation["energy_eV"] - validation["e_ads"]).to_numpy()
    sigma = validation["sigma_eV"].to_numpy()
    factors = source_factors(errors, sigma, source[valid_rows], len(sources))
    predictor.sigma_scale *= torch.from_numpy(factors).float()
    validation["sigma_eV"] = sigma * factors[source[valid_rows]]
    manifest = manifest.model_copy(update={"validation": summarise(validation)})
    predictor.network.absorb(subset(np.flatnonzero(labelled)))
    if checkpoint:
        checkpoint.unlink(missing_ok=True)
    columns = ["epoch", "train_loss", "valid_mae", "learning_rate"]
    return Trained(Bundle(manifest, predictor), pd.DataFrame(history, columns=columns), validation)


def _fit_scales(
    predictor: Predictor, graphs: Graphs, source: np.ndarray, labels: np.ndarray
) -> None:
    counts = graphs.graphs["adsorbate_counts"]
    for index, reference in enumerate(predictor.reference):
        rows = source == index
        reference.copy_(torch.from_numpy(fit_reference(counts[rows], labels[rows], ridge=1.0)))
    predictor.scale.fill_(spread(labels - predictor.reference_energy(counts, source)))


def _inherit(
    predictor: Predictor,
    init: Bundle,
    sources: list[Source],
    graphs: Graphs,
    source: np.ndarray,
    labels: np.ndarray,
) -> None:
    """Take over `init`'s weights. Each source starts from its nearest head, moved to its labels."""
    known = {old.functional for old in init.manifest.sources}
    arrays, heads, shifts = init.predictor.arrays(), [], []
    for index, new in enumerate(sources):
        rows = np.flatnonzero(source == index)
        own = graphs.take(rows)
        nearest = init.source_for(own.graphs, new.functional if new.functional in known else None)
        heads.append(np.bincount(nearest).argmax())
        predicted = init.score(own, np.full(len(rows), heads[-1]))["energy_eV"]
        shifts.append(np.median(labels[rows] - predicted))
    arrays |= {
        name: arrays[name][heads]
        for name in arrays
        if name.endswith(BY_SOURCE) and len(arrays[name])
    }
    arrays["reference"][:, 0] += shifts
    predictor.load_arrays(arrays)


def _hash_of(records: Records, is_train: np.ndarray) -> str:
    table = records.table[["id", "source", "functional", "e_ads", "e_total"]]
    rows = pd.util.hash_pandas_object(table, index=False).to_numpy()
    digest = hashlib.sha256()
    for array in (rows, is_train, records.d_band, *records.structures.arrays().values()):
        digest.update(array.tobytes())
    return digest.hexdigest()


def _fingerprint(data_hash: str, settings: Settings, init: Bundle | None) -> str:
    package = Path(__file__).parents[1]
    code = sorted(
        f for part in ("graphs", "models", "training") for f in package.glob(f"{part}/*.py")
    )
    start = init and init.manifest.model_dump(mode="json")
    return json.dumps([data_hash, settings.as_dict(), sha256(*code), start], sort_keys=True)
