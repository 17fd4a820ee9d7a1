from pathlib import Path
from typing import Annotated

import typer

from sabatier.cli.common import (
    AdsorbateOption,
    LabelFunctionalOption,
    LabelOption,
    SetOption,
    SourcesArgument,
)
from sabatier.errors import SabatierError

app = typer.Typer(add_completion=False)


@app.command()
def train(
    sources: SourcesArgument,
    out: Annotated[Path, typer.Option(help="The folder for the bundle and its results.")],
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="The network. Default: sitenet.")
    ] = None,
    label: LabelOption = None,
    functional: LabelFunctionalOption = None,
    adsorbate: AdsorbateOption = None,
    init: Annotated[
        str | None, typer.Option(metavar="M", help="Fine-tune this model instead of a new one.")
    ] = None,
    assignments: SetOption = None,
) -> None:
    """Check the data, split it, train a model and score it on the held-out rows."""
    from sabatier.data.gate import GateSettings, run_gate
    from sabatier.data.sources import load_sources
    from sabatier.data.splits import SplitSettings, assign_parts, check_split
    from sabatier.loading import open_bundle
    from sabatier.options import parse_assignments
    from sabatier.progress import say
    from sabatier.training.results import save_results
    from sabatier.training.settings import fine_tuning_settings, resolve_settings
    from sabatier.training.train import train as train_model

    if out.exists() and not out.is_dir():
        raise SabatierError(f"--out {out} is a file; name a folder")
    asked = parse_assignments(assignments or [])
    gate = GateSettings.parse(asked.pop("gate", {}), "gate")
    split = SplitSettings.parse(asked.pop("split", {}), "split")
    layers = asked, {"model": {"name": model}}
    start = open_bundle(init) if init else None
    settings = fine_tuning_settings(start.manifest, *layers) if start else resolve_settings(*layers)

    checked = run_gate(load_sources(sources, label, functional, adsorbate), gate, None)
    say(checked.summary())
    records = checked.records
    parts = assign_parts(records, split)
    check_split(records, parts)
    checkpoint = out / "checkpoint.safetensors"
    trained = train_model(records, parts, settings, checkpoint=checkpoint, init=start)
    scores = save_results(out, trained, records, parts, checked.quarantine)
    for part, score in scores.items():
        say(f"{part}: MAE {score['mae']:.3f} eV on {score['count']:.0f} rows")
    say(f"Saved {settings.name} ({trained.bundle.manifest.functional}) to {out}")
