"""Register every run, and give the best by validation the alias `champion`.

DVC does not track the MLflow store, so this stage runs every time and restores what is missing.
"""

from contextlib import suppress
from pathlib import Path

from sabatier.cli.stages import layout
from sabatier.cli.stages.logbook import data_hashes, log, log_gate, project_name
from sabatier.errors import SabatierError
from sabatier.files import read_json, sha256, write_json
from sabatier.progress import say
from sabatier.tracking.location import ARTIFACTS, project_root, store_state

PACKAGE = Path(__file__).parents[2]
SERVING_CODE = ("chemistry", "data", "graphs", "models", "screening", "tracking")


def run() -> None:
    metrics = read_json(layout.METRICS)
    folders = [layout.RUNS / name for name in metrics["runs"]]
    code = sha256(*sorted(f for part in SERVING_CODE for f in (PACKAGE / part).rglob("*.py")))
    is_workspace = Path.cwd() == project_root()  # not a queued experiment's copy
    asked = [
        project_name(),
        sha256(layout.METRICS, layout.GATE_REPORT, *folders),
        code,
        is_workspace,
    ]

    # Importing MLflow takes longer than all the rest of a rerun with nothing to do.
    receipt = project_root() / ARTIFACTS / "receipt.json"
    outcome = None
    with suppress(OSError, SabatierError):
        last = read_json(receipt)
        if store_state() and last["state"] == [*asked, store_state()]:
            outcome = last["outcome"]
    if outcome is None:
        outcome = _register(list(metrics["runs"]), code, is_workspace)
        write_json(receipt, {"state": [*asked, store_state()], "outcome": outcome})
    say(f"{_table(metrics)}\n{outcome}")


def _register(names: list[str], code: str, is_workspace: bool) -> str:
    from sabatier.models.bundle import Bundle
    from sabatier.tracking.store import open_store
    from sabatier.tracking.trainings import crown, register_training

    model, hashes = project_name(), data_hashes()
    # Validation errors can be compared only on the same rows, under the same code.
    contest = "-".join(h[:16] for h in (hashes["records_sha256"], hashes["split_sha256"], code))
    with open_store():
        log_gate("passed")
        for name in names:
            alias = name if is_workspace else None
            Bundle.load(layout.RUNS / name)  # a damaged one must not become the champion
            register_training(model, name, log(name), layout.RUNS / name, contest, alias)
        champion = crown(model, contest, may_replace_other_contest=is_workspace)
    return (
        f"The champion is version {champion.version} of {model}: {champion.tags['run']}, "
        f"validation MAE {float(champion.tags['valid_mae']):.3f} eV.\n"
        f"  Compare: mlflow ui, then {model} > Training runs\n"
        f"  Predict: sabatier predict FILE --model models:/{model}@champion\n"
        f"  Serve:   mlflow models serve -m models:/{model}@champion --env-manager local"
    )


def _table(metrics: dict) -> str:
    runs = metrics["runs"]
    columns = list(runs[metrics["best"]])
    rows = [["MAE in eV", *(column.removesuffix("_mae") for column in columns)]]
    rows += [[name, *(f"{runs[name][column]:.3f}" for column in columns)] for name in runs]
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows]
    labels = metrics.get("note", metrics["functional"])
    return "\n".join([f"Dataset {metrics['dataset']} ({labels})", *lines])
