"""Site finding against ACAT, on the same particles. Needs the packages acat and asap3."""

import time
from collections import Counter

from acat.adsorption_sites import ClusterAdsorptionSites

from benchmarks.training import seconds
from sabatier.chemistry.alloys import parse_composition
from sabatier.chemistry.builders import particle
from sabatier.chemistry.sites import KINDS, find_sites

THEIR_KINDS = {"ontop": "top", "4fold": "fourfold"}
CASES = [
    ("truncated-octahedron", 201, "Pt,Ni,Cu"),
    ("decahedron", 192, "Pt,Ni,Cu"),
    ("icosahedron", 309, "Pt"),
    ("octahedron", 146, "Pt"),
    ("truncated-octahedron", 586, "Pt"),
    ("truncated-octahedron", 586, "Pt,Ni,Cu"),
]


def main() -> None:
    ClusterAdsorptionSites(particle("octahedron", 44).alloy({"Pt": 1}))  # its imports are lazy
    for shape, size, elements in CASES:
        host = particle(shape, size).alloy(parse_composition(elements))
        host.center(vacuum=8)
        start = time.perf_counter()
        listed = ClusterAdsorptionSites(host).get_sites()
        peer = time.perf_counter() - start
        own, sites = seconds(lambda host=host: find_sites(host), 30), find_sites(host)
        theirs = {frozenset(s["indices"]): THEIR_KINDS.get(s["site"], s["site"]) for s in listed}
        ours = {
            frozenset(atoms[atoms >= 0]): KINDS[kind]
            for kind, atoms in zip(sites.kind, sites.atoms, strict=True)
        }
        pairs = [(ours.get(atoms), theirs.get(atoms)) for atoms in ours | theirs]
        differing = Counter(pair for pair in pairs if pair[0] != pair[1])
        print(
            f"{elements} {shape} of {len(host)}: {own * 1e3:.1f} ms, ACAT {peer:.2f} s, "
            f"{peer / own:.0f}×; {len(ours)} sites; (ours, ACAT's) differ for {dict(differing)}"
        )


if __name__ == "__main__":
    main()
