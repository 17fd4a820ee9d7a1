"""The gas reference of an adsorbate, in one canonical spelling."""

import re
from fractions import Fraction

import numpy as np

from sabatier.chemistry.adsorbates import formula_counts
from sabatier.chemistry.structures import formulas
from sabatier.errors import SabatierError

MOLECULE = "gas-phase molecule"
HALF_H2 = "1/2 H2"
UNSTATED = "unstated"

# Nobody references these to anything but themselves.
_STABLE = {"H2", "N2", "O2", "CO", "NO", "CO2", "H2O", "H3N", "CH4"}
_SUBSCRIPTS = str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789")

Terms = dict[str, Fraction]


def hill(formula: str) -> str:
    return formulas(formula_counts(formula)[None])[0]


def reference_terms(adsorbate: str, stated: list[str], gases: list[str]) -> Terms | None:
    """How many of each gas molecule make one adsorbate; None if that is not known.

    `stated` names the molecules, alone or within a reaction such as 'H2O - 1/2 H2'. Their amounts
    follow from the balance of elements. `gases` are those whose energies are at hand.
    """
    words = " ".join(stated).translate(_SUBSCRIPTS).replace("(g)", "").strip()
    if words.lower() in ("molecule", MOLECULE):
        return {adsorbate: Fraction(1)}
    if words and words.lower() != UNSTATED:
        terms = _balance(adsorbate, [hill(name) for name in re.findall(r"[A-Z]\w*", words)])
        if terms is None:
            raise SabatierError(
                f"the reference {words!r} does not make {adsorbate} in just one way"
            )
        return terms
    if adsorbate == "H":
        return {"H2": Fraction(1, 2)}
    is_molecule = formula_counts(adsorbate).sum() > 1
    if adsorbate in _STABLE or (is_molecule and adsorbate in gases):
        return {adsorbate: Fraction(1)}
    return _balance(adsorbate, gases)


def reference_name(terms: Terms | None) -> str:
    if terms is None:
        return UNSTATED
    if list(terms.values()) == [1]:
        (gas,) = terms
        return MOLECULE if formula_counts(gas).sum() > 1 else f"{gas} atom"
    text = " ".join(
        f"{'-' if amount < 0 else '+'} {'' if abs(amount) == 1 else f'{abs(amount)} '}"
        + {"H3N": "NH3"}.get(gas, gas)
        for gas, amount in sorted(terms.items(), key=lambda term: (term[1] < 0, term[0]))
    )
    return text.removeprefix("+ ")


def _balance(adsorbate: str, gases: list[str]) -> Terms | None:
    gases = list(dict.fromkeys(gases))
    if not gases:
        return None
    content = np.array([formula_counts(gas) for gas in gases], dtype=float).T
    wanted = formula_counts(adsorbate)
    amounts, _, rank, _ = np.linalg.lstsq(content, wanted)
    if rank < len(gases) or not np.allclose(content @ amounts, wanted, atol=1e-6):
        return None
    terms = {gas: Fraction(x).limit_denominator(99) for gas, x in zip(gases, amounts, strict=True)}
    return {gas: amount for gas, amount in terms.items() if amount}
