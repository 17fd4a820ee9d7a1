"""The networks by name. A new one is one file and one line here."""

import importlib

from sabatier.errors import SabatierError
from sabatier.models.network import Network

# Modules are imported on use, since some need PyG or an optional extra.
NETWORKS = {
    "be-cgcnn": "be_cgcnn:BECGCNN",
    "be-icgcnn": "be_icgcnn:BEiCGCNN",
    "be-ogcnn": "be_ogcnn:BEOGCNN",
    "sitenet": "sitenet:SiteNet",
}


def network_class(name: str) -> type[Network]:
    if name not in NETWORKS:
        raise SabatierError(f"there is no model {name!r}; choose from {', '.join(NETWORKS)}")
    module, attribute = NETWORKS[name].split(":")
    return getattr(importlib.import_module(f"sabatier.models.{module}"), attribute)
