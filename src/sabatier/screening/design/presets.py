"""Published design problems: their substitutions, criteria and free-energy formulas."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sabatier.errors import SabatierError

ROOM_TEMPERATURE = 298.15  # K
NITRATE_CORRECTION = 0.392  # eV, from gaseous HNO₃ to dissolved NO₃⁻


@dataclass(frozen=True)
class Formula:
    """A target as a function of other columns, in their order."""

    columns: tuple[str, ...]
    function: Callable[..., np.ndarray]


@dataclass(frozen=True)
class Preset:
    elements: dict[str, list[str]]
    targets: list[str]
    formulas: dict[str, Formula]

    def blank_table(self, rows: int = 80, seed: int = 0) -> pd.DataFrame:
        """Distinct substitutions that use each element about equally, with empty results."""
        random = np.random.default_rng(seed)
        while True:
            table = pd.DataFrame(
                {
                    site: random.permutation(np.resize(random.permutation(symbols), rows))
                    for site, symbols in self.elements.items()
                }
            )
            if not table.duplicated().any():
                break
        inputs = [column for formula in self.formulas.values() for column in formula.columns]
        table = table.sort_values(list(self.elements))
        return table.reindex(columns=[*self.elements, *self.formulas, *inputs])


_METALS = "Sc Y Ti Zr Hf V Nb Ta Cr Mo W Mn Tc Re Fe Ru Os Co Rh Ir Ni Pd Pt Cu Ag Au Zn Cd Hg"
_NON_METALS = "B C Si N P As O S Se Te F Cl Br I"

PRESETS = {
    # Li et al., doi 10.1016/j.cclet.2024.110454, equation 2.
    "cobalt-phosphide": Preset(
        elements={"Co_site": _METALS.split(), "P_site": f"{_NON_METALS} {_METALS}".split()},
        targets=["E_f<0", "dG_NO3<0", "dG<0.7"],
        formulas={
            "E_f": Formula(
                ("E_substituted", "E_removed", "E_CoP", "E_added"),
                lambda substituted, removed, host, added: substituted + removed - host - added,
            ),
            "dG_NO3": Formula(
                ("G_NO3", "G_surface", "G_HNO3", "G_H2"),
                lambda adsorbed, surface, acid, hydrogen: (
                    adsorbed - surface - acid + hydrogen / 2 + NITRATE_CORRECTION
                ),
            ),
            "dG": Formula(
                ("dE", "dZPE", "dS"),
                lambda energy, zero_point, entropy: (
                    energy + zero_point - ROOM_TEMPERATURE * entropy
                ),
            ),
        },
    )
}


def find_preset(name: str) -> Preset:
    if name not in PRESETS:
        raise SabatierError(f"there is no preset {name!r}; choose from {', '.join(PRESETS)}")
    return PRESETS[name]
