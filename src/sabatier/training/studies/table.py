"""The studies by name. A new one is one file and one line here."""

import importlib

from sabatier.errors import SabatierError
from sabatier.training.studies.study import Study

STUDIES = {
    "architectures": "architectures:Architectures",
    "data-efficiency": "data_efficiency:DataEfficiency",
    "size-transfer": "size_transfer:SizeTransfer",
    "geometry": "geometry:Geometry",
    "game-net": "game_net:GameNetStudy",
    "lei": "lei:Lei",
    "leaderboard": "leaderboard:Leaderboard",
}


def study_class(name: str) -> type[Study]:
    if name not in STUDIES:
        raise SabatierError(f"there is no study {name!r}; choose from {', '.join(STUDIES)}")
    module, attribute = STUDIES[name].split(":")
    return getattr(importlib.import_module(f"sabatier.training.studies.{module}"), attribute)
