"""Running a study's plan in warm workers. Finished runs are kept, so a killed study resumes."""

import time
from pathlib import Path

import numpy as np
import pandas as pd

from sabatier.errors import SabatierError
from sabatier.files import read_arrays, write_arrays
from sabatier.graphs.packed import Arrays
from sabatier.parallel import run_tasks
from sabatier.progress import say, track
from sabatier.training.evaluate import evaluate
from sabatier.training.fingerprint import code_fingerprint, fingerprint
from sabatier.training.metrics import metrics
from sabatier.training.studies.study import Plan, Results, Run
from sabatier.training.train import train
from sabatier.training.workbench import Workbench, one_thread

FORMAT_VERSION = 1  # part of each stored run's name, so that no other version reads it
RUN_FIGURES = ("train_rows", "parameters", "train_seconds")


def run_plan(
    plan: Plan, folder: Path, workers: int | None = None, address: str | None = None
) -> Results:
    """Results of every run. Those found in `folder` are not trained again."""
    hashes = {name: fingerprint(records) for name, records in plan.datasets.items()}
    files = [folder / f"{_key(run, hashes)}.safetensors" for run in plan.runs]
    runs = dict(zip(files, plan.runs, strict=True))
    finished = {file: stored for file in runs if (stored := _stored(file))}
    pending = [(file, run) for file, run in runs.items() if file not in finished]
    say(f"{len(runs)} runs, of which {len(finished)} are finished already.")

    bench = Workbench(plan.datasets)
    for _, run in pending:
        for data, _ in _scored_parts(run).values():
            bench.graphs(data, run.settings)
    outcomes = run_tasks(_train_and_score, pending, workers, address, bench, ordered=False)
    for file, outcome in track(outcomes, "Runs", len(pending)):
        write_arrays(file, outcome)
        finished[file] = outcome
    return _tabulate(plan, [finished[file] for file in files])


def _key(run: Run, hashes: dict[str, str]) -> str:
    tests = {name: [hashes[data], rows] for name, (data, rows) in run.tests.items()}
    inputs = hashes[run.data], run.parts, run.settings.as_dict(), tests
    return fingerprint(FORMAT_VERSION, code_fingerprint(), *inputs)[:32]


def _stored(file: Path) -> Arrays | None:
    try:
        return read_arrays(file) if file.exists() else None
    except SabatierError:
        say(f"{file} is damaged; its run starts afresh")
        return None


def _scored_parts(run: Run) -> dict[str, tuple[str, np.ndarray]]:
    own = {part: (run.data, np.flatnonzero(run.parts == part)) for part in ("valid", "test")}
    return own | run.tests


def _train_and_score(bench: Workbench, task: tuple[Path, Run]) -> tuple[Path, Arrays]:
    file, run = task
    records, graphs = bench.datasets[run.data], bench.graphs(run.data, run.settings).graphs
    with one_thread():
        start = time.process_time()
        try:
            trained = train(records, run.parts, run.settings, graphs)
        except SabatierError as error:
            name = ", ".join(f"{key} {value}" for key, value in run.labels.items())
            raise SabatierError(f"{name}: {error}") from None
        bundle = trained.bundle
        outcome: dict[str, object] = {
            "train_seconds": time.process_time() - start,
            "train_rows": sum(source.labels for source in bundle.manifest.sources),
            "parameters": sum(weights.numel() for weights in bundle.network.parameters()),
        }
        for part, (data, rows) in _scored_parts(run).items():
            records, built = bench.datasets[data], bench.graphs(data, run.settings)
            rows = rows[records.table["e_ads"].notna().to_numpy()[rows]]
            if len(rows):
                start = time.process_time()
                table = evaluate(bundle, records, rows, built.graphs)
                seconds = built.seconds + (time.process_time() - start) / len(rows)
                if part == "valid":  # the finished model may have learnt from these rows too
                    table = trained.validation
                outcome[f"{part}/predict_ms"] = 1000 * seconds
                outcome[f"{part}/rows"] = rows
                outcome[f"{part}/values"] = table[["energy_eV", "sigma_eV"]].to_numpy().T
    return file, {name: np.asarray(value) for name, value in outcome.items()}


def _tabulate(plan: Plan, outcomes: list[Arrays]) -> Results:
    scores, predictions = [], []
    for run, outcome in zip(plan.runs, outcomes, strict=True):
        for part, (data, _) in _scored_parts(run).items():
            if f"{part}/rows" not in outcome:
                continue
            table = plan.datasets[data].table.iloc[outcome[f"{part}/rows"]]
            energy, sigma = outcome[f"{part}/values"]
            labels = run.labels | {"part": part}
            scores.append(
                labels
                | metrics(table["e_ads"].to_numpy(), energy, sigma)
                | {name: outcome[name].item() for name in RUN_FIGURES}
                | {"predict_ms": outcome[f"{part}/predict_ms"].item()}
            )
            columns = {name: table[name].array for name in table if name not in labels}
            predictions.append(
                pd.DataFrame(labels | columns | {"energy_eV": energy, "sigma_eV": sigma})
            )
    return Results(pd.DataFrame(scores), pd.concat(predictions, ignore_index=True))
