"""What the served model takes and gives, as MLflow shows it."""

from mlflow.models import ModelSignature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema

OPTIONS = {
    "task": "predict",
    "adsorbate": "",
    "functional": "",
    "side": "upper",
}  # with their defaults

# There is no input schema, since MLflow would silently drop a column that it does not name.
SIGNATURE = ModelSignature(
    outputs=Schema(
        [
            ColSpec("string", "id"),
            *(ColSpec("double", name) for name in ("energy_eV", "sigma_eV")),
            *(ColSpec("string", name) for name in ("functional", "reference", "extrapolation")),
        ]
    ),
    params=ParamSchema([ParamSpec(name, "string", value) for name, value in OPTIONS.items()]),
)

USAGE = (
    "Predicts adsorption energies in eV. Send extended XYZ, POSCAR or CIF text as "
    '`{"dataframe_records": [{"structure": TEXT}]}`. Add `"params": {"task": "screen"}` '
    "to score every site of a clean particle or slab."
)
