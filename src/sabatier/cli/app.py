"""The `sabatier` command. A subcommand's module is imported only when it is run."""

import importlib
import io
import sys

from sabatier.errors import SabatierError
from sabatier.startup import import_vesin_alone

# Each name is a module of this package with a Typer `app`.
COMMANDS = {
    "predict": "Predict the adsorption energy of each structure in a file.",
    "screen": "Find and score every adsorption site of a particle or slab.",
    "search": "Search alloy compositions and arrangements for a target energy window.",
    "build": "Write an alloy particle or slab to screen.",
    "train": "Train or fine-tune a model on DFT data.",
    "check": "Check DFT data for unit and label faults.",
    "tune": "Search hyperparameters with Optuna.",
    "study": "Run one of the papers' studies.",
    "design": "Rank untried substitutions from a small table of DFT results.",
    "init": "Write a DVC project for your own data.",
    "stage": "Run one stage of the DVC pipeline.",
}
WITHOUT_NETWORKS = ("build", "check", "init", "stage ingest", "stage validate", "stage split")


def usage() -> str:
    commands = "\n".join(f"  {name:<9}{summary}" for name, summary in COMMANDS.items())
    return (
        "Usage: sabatier COMMAND [ARGS]...\n\n"
        "From DFT archives to adsorption energies to a ranked list of catalysts.\n\n"
        f"Commands:\n{commands}\n\n"
        "`sabatier COMMAND --help` describes a command; `sabatier --version` prints the version."
    )


def main(arguments: list[str] | None = None) -> None:
    name, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if name in ("--help", "-h"):
        print(usage())
    elif name == "--version":
        from importlib.metadata import version

        print(version("sabatier"))
    elif name not in COMMANDS:
        print(f"{usage()}\n\nError: there is no command {name!r}.", file=sys.stderr)
        sys.exit(2)
    else:
        _run(name, rest)


def _run(name: str, arguments: list[str]) -> None:
    import typer

    if isinstance(sys.stdout, io.TextIOWrapper):  # users' text may not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    if " ".join([name, *arguments]).startswith(WITHOUT_NETWORKS):
        import_vesin_alone()
    command = typer.main.get_command(importlib.import_module(f"sabatier.cli.{name}").app)
    try:
        command(arguments, prog_name=f"sabatier {name}")
    except (SabatierError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
