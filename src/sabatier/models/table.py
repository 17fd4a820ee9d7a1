"""The networks by name. A new one is one file and one line here."""

import importlib
from importlib.util import find_spec

from sabatier.errors import SabatierError
from sabatier.models.network import Network

# Modules are imported on use, since some need PyG or an optional extra.
NETWORKS = {
    "be-cgcnn": "be_cgcnn:BECGCNN",
    "be-icgcnn": "be_icgcnn:BEiCGCNN",
    "be-ogcnn": "be_ogcnn:BEOGCNN",
    "sitenet": "sitenet:SiteNet",
    "game-net": "game_net:GameNet",
    "game-net-ox": "game_net:GameNetOx",
    "lern": "lern:LERN",
    "lei-forest": "lei_baselines:Forest",
    "lei-boosting": "lei_baselines:Boosting",
    "lei-knn": "lei_baselines:Neighbours",
    "cgcnn": "cgcnn:CGCNN",
    "voronoi-cgcnn": "cgcnn:VoronoiCGCNN",
    "schnet": "schnet:SchNet",
    "dimenet++": "dimenet:DimeNetPlusPlus",
    "alignn": "alignn:ALIGNN",
    "allegro": "allegro:Allegro",
}
EXTRAS = ("alignn", "allegro")  # each names a network, its makers' module and our extra


def is_installed(name: str) -> bool:
    return name not in EXTRAS or find_spec(name) is not None


def network_class(name: str) -> type[Network]:
    if name not in NETWORKS:
        raise SabatierError(f"there is no model {name!r}; choose from {', '.join(NETWORKS)}")
    if not is_installed(name):
        raise SabatierError(f"{name} needs its makers' package: pip install 'sabatier[{name}]'")
    module, attribute = NETWORKS[name].split(":")
    return getattr(importlib.import_module(f"sabatier.models.{module}"), attribute)
