import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from sabatier.cli.common import AdsorbateOption, LabelFunctionalOption, LabelOption, SetOption
from sabatier.cli.scaling import AddressOption, WorkersOption
from sabatier.errors import SabatierError

app = typer.Typer(add_completion=False)

TEMPLATES = Path(__file__).parents[1] / "project"  # links to the repository's own files
SWEEP, PROJECT = Path("pipelines/tune/params.yaml"), Path("params.yaml")
DATA_KEYS = ["dataset", "gate", "split"]  # of the project; all other keys are the sweep's


@app.command()
def tune(
    sources: Annotated[
        list[str] | None,
        typer.Argument(help="As for `train`. Default: the dataset of ./params.yaml."),
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="The network. Default: be-ogcnn.")
    ] = None,
    label: LabelOption = None,
    functional: LabelFunctionalOption = None,
    adsorbate: AdsorbateOption = None,
    preset: Annotated[str | None, typer.Option(help="quick, weights, speed or paper.")] = None,
    params: Annotated[
        Path | None, typer.Option(help=f"The space. Default: {SWEEP}, or the packaged copy.")
    ] = None,
    out: Annotated[Path, typer.Option(help="The folder for the results.")] = Path("outputs/tune"),
    storage: Annotated[
        str | None,
        typer.Option(
            metavar="URL", envvar="SABATIER_STORAGE", help="Optuna's database. Default: in --out."
        ),
    ] = None,
    assignments: SetOption = None,
    workers: WorkersOption = None,
    address: AddressOption = None,
) -> None:
    """Search for the settings with the lowest validation error. A stopped sweep resumes.

    The result is OUT/params.yaml: the project's own, with the best trial as one more run.
    """
    from sabatier.cli.stages.layout import KEYS, given
    from sabatier.cli.stages.plan import resolve_runs
    from sabatier.data.gate import GateSettings, run_gate
    from sabatier.data.sources import load_sources
    from sabatier.data.splits import SplitSettings
    from sabatier.options import merge, nest, parse_assignments, read_yaml
    from sabatier.progress import say
    from sabatier.reports.study import readable, write_summary
    from sabatier.tracking.studies import SweepLog
    from sabatier.training.presets import read_params
    from sabatier.training.studies.datasets import load_dataset
    from sabatier.training.sweep.outcome import choose, confirm, summarise
    from sabatier.training.sweep.params_file import write_params
    from sabatier.training.sweep.problem import Problem, Sweep
    from sabatier.training.sweep.search import local_storage, search

    params = params or (SWEEP if SWEEP.exists() else TEMPLATES / "tune.yaml")
    project_file = PROJECT if PROJECT.exists() else TEMPLATES / "params.yaml"
    if out.exists() and not out.is_dir():
        raise SabatierError(f"--out {out} is a file; name a folder")
    if (out / PROJECT).resolve() in (PROJECT.resolve(), params.resolve()):
        raise SabatierError(f"--out would overwrite {out / PROJECT}; name another folder")
    asked = merge(parse_assignments(assignments or []), {"model": {"name": model}})
    changed = {key: asked.pop(key) for key in DATA_KEYS if key in asked}
    sweep = Sweep.parse(read_params(params, preset, asked), str(params))
    project = dict.fromkeys(KEYS) | merge(read_yaml(project_file), changed)
    gate = GateSettings.parse(given(project["gate"]), "gate")
    split = SplitSettings.parse(given(project["split"]), "split")

    if sources:
        checked = run_gate(load_sources(sources, label, functional, adsorbate), gate, None)
        say(checked.summary())
        records = checked.records
        changed["dataset"] = "+".join(sources)
    elif label or functional or adsorbate or not project["dataset"]:
        raise SabatierError("name the data, as in: sabatier tune FILE --label e_ads")
    else:
        records = load_dataset(project["dataset"], gate)
    layer = sweep.start(records)
    start = resolve_runs(project | {"runs": {"start": layer}})["start"]
    problem = Problem.pose(sweep, start, records, split)

    log, trials = SweepLog(problem), []
    for trial in search(problem, storage or local_storage(out), workers, address):
        log.add(trial)
        trials.append(trial)
        say(f"{len(trials)} of {sweep.trials}: {trial}")
    trials.sort(key=lambda trial: trial.index)
    chosen = choose(trials)
    summary = summarise(
        problem, trials, confirm(problem, trials, out / "finished", workers, address)
    )
    write_summary(out, "Sweep", summary)
    runs = {
        f"{start.name.strip('+')}-{name}": merge(layer, nest(trial.params))
        for name, trial in chosen.items()
    }
    write_params(project_file, changed | {"runs": runs}, out / PROJECT)
    log.finish(chosen["tuned"], out)

    for name in ("Result", "Fresh runs"):
        if name in summary.tables:
            print(f"{name}\n{readable(summary.tables[name]).to_string(index=False)}")
    say(f"Wrote {out / 'report.html'}. To train the result:")
    if label or not PROJECT.exists():
        flags = {"--label": label, "--functional": functional, "--adsorbate": adsorbate}
        say(f"  {_train_command(sources or [], flags, changed | next(iter(runs.values())))}")
    else:
        say(f"  cp {shlex.quote(str(out / PROJECT))} {PROJECT} && dvc repro")


def _train_command(sources: list[str], flags: dict[str, str | None], layer: dict[str, Any]) -> str:
    from sabatier.tracking.runs import flatten

    words = ["sabatier", "train", *(sources or ["SOURCE"]), "--out", "model"]
    words += [word for flag, value in flags.items() if value for word in (flag, value)]
    for key, value in flatten(layer).items():
        words += [] if key == "dataset" else ["--set", f"{key}={value}"]
    return shlex.join(words)
