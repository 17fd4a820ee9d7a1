"""Assign each record to training, validation or test, and check that nothing leaks."""

import pandas as pd

from sabatier.cli.stages import layout
from sabatier.data.records import Records
from sabatier.data.splits import SplitSettings, assign_parts, check_split, part_names
from sabatier.data.tables import write_csv
from sabatier.errors import SabatierError
from sabatier.progress import say


def run() -> None:
    asked = layout.given(layout.read_params()["split"])
    settings = SplitSettings.parse(asked, f"{layout.PARAMS}: split")
    files = settings.files or {}
    for file in files.values() if isinstance(files, dict) else [files]:
        if not file.resolve().is_relative_to(layout.DATA.resolve()):
            raise SabatierError(f"split.files: move {file} into data/, where DVC sees it change")
    records = Records.load(layout.CHECKED)
    parts = assign_parts(records, settings)
    check_split(records, parts)
    names = part_names(records, parts)
    write_csv(records.table[["id"]].assign(part=parts, scored_as=names), layout.SPLIT)
    counts = pd.Series(names[records.table["e_ads"].notna().to_numpy()]).value_counts()
    say(f"Adsorption energies: {', '.join(f'{n:,} {part}' for part, n in counts.items())}.")
