"""What a catalyst must satisfy: a range for each target."""

import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from sabatier.data.cells import name_key, parse_number
from sabatier.errors import SabatierError


@dataclass(frozen=True)
class Criterion:
    """`low < value < high`. `spellings` are the column's names, which may differ by sheet."""

    spellings: tuple[str, ...]
    low: float
    high: float

    @property
    def name(self) -> str:
        return self.spellings[0]


@dataclass(frozen=True)
class Criteria:
    """Every method takes values as [..., target]."""

    texts: tuple[str, ...]
    each: tuple[Criterion, ...]

    @classmethod
    def parse(cls, texts: Iterable[str]) -> Criteria:
        """Read texts such as `Ef<0`, `-2<G<=0` and `|G|<0.2`; two on one column both hold."""
        texts = tuple(texts)
        merged: dict[str, Criterion] = {}
        for text in texts:
            new = _parse(text)
            old = merged.get(name_key(new.name), new)
            low, high = max(old.low, new.low), min(old.high, new.high)
            if low >= high:
                raise SabatierError(f"no value of {new.name} can meet {' and '.join(texts)}")
            spellings = tuple(dict.fromkeys(old.spellings + new.spellings))
            merged[name_key(new.name)] = Criterion(spellings, low, high)
        if not merged:
            raise SabatierError("give at least one criterion, such as --target 'Ef<0'")
        return cls(texts, tuple(merged.values()))

    @property
    def names(self) -> list[str]:
        return [criterion.name for criterion in self.each]

    @property
    def bounds(self) -> np.ndarray:
        """[2, target]: the lower bounds, then the upper ones."""
        return np.array([(criterion.low, criterion.high) for criterion in self.each]).T

    def margins(self, values: np.ndarray) -> np.ndarray:
        """How far inside its range each value lies; negative outside."""
        low, high = self.bounds
        return np.minimum(values - low, high - values)

    def met(self, values: np.ndarray) -> np.ndarray:
        return self.margins(values) > 0


def _parse(text: str) -> Criterion:
    plain = unicodedata.normalize("NFKC", text).replace("≤", "<=").replace("≥", ">=")
    parts = [part.strip() for part in re.split(r"([<>]=?)", plain)]
    terms, signs = parts[::2], parts[1::2]
    numbers = [parse_number(re.sub(r"\s*eV$", "", term)) for term in terms]
    named = [at for at, number in enumerate(numbers) if math.isnan(number)]
    if len(named) != 1 or not terms[named[0]] or (len(terms), named[0]) not in _SHAPES:
        raise SabatierError(
            f"cannot read the criterion {text!r}; write it in quotes, "
            "like 'Ef<0', 'U>0.5', '-2<G<0' or '|G|<0.2'"
        )
    name, low, high = terms[named[0]], -math.inf, math.inf
    for at, sign in enumerate(signs):
        name_first = at == named[0]
        bound, inclusive = numbers[at + name_first], sign.endswith("=")
        if sign.startswith("<") == name_first:
            high = min(high, math.nextafter(bound, math.inf) if inclusive else bound)
        else:
            low = max(low, math.nextafter(bound, -math.inf) if inclusive else bound)
    if name.startswith("|") and name.endswith("|"):
        if low > -math.inf:
            raise SabatierError(f"{text!r} is two ranges; screen each of them in a run of its own")
        name, low = name[1:-1], -high
    return Criterion(tuple(part.strip() for part in name.split("|")), low, high)


_SHAPES = {(2, 0), (2, 1), (3, 1)}  # the number of terms, and which of them is the column
