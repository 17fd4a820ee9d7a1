"""The model card that is saved with each bundle."""

from typing import Any


def model_card(manifest: dict[str, Any]) -> str:
    domain, scores = manifest["domain"], manifest["validation"]
    sources = [
        f"| {s['name']} | {s['functional']} | {s['label_kind'].replace('_', ' ')} | "
        f"{'; '.join(sorted(set(s['references'].values())))} | {s['labels']} |"
        for s in manifest["sources"]
    ]
    hosts = ["slabs"] * domain["has_slabs"]
    if sizes := sorted(set(domain["particle_sizes"])):
        hosts.append(f"particles of {' to '.join(map(str, sizes))} atoms")
    is_emt = manifest["functional"] == "EMT"
    lines = [
        f"# {manifest['name']}, {manifest['functional']}",
        "",
        *(["**Trained on EMT energies, not DFT. Use it only to try the tools.**", ""] * is_emt),
        "Predicts E(adsorbed) − E(host) − E(reference) in eV per adsorbate. Negative binds.",
        "",
        "| Source | Functional | Kind | Gas reference | Training labels |",
        "|---|---|---|---|---|",
        *sources,
        "",
        "## Domain",
        "",
        f"- Hosts: {' and '.join(hosts)}, with up to {domain['most_host_elements']} of "
        f"{', '.join(domain['host_elements'])}.",
        f"- Adsorbates: {', '.join(domain['adsorbates'])}.",
        f"- Site atoms' coordinations: {', '.join(map(str, domain['site_coordinations']))}.",
        "",
        "Another element gets no number. Anything else outside this list gets a wider sigma and a",
        "mark in the column `extrapolation`.",
        "",
        "## Validation",
        "",
        f"MAE {scores['mae']:.3f} eV and RMSE {scores['rmse']:.3f} eV on {scores['count']:.0f} "
        "validation rows. These rows also",
        "chose the epoch and calibrated sigma, so expect a somewhat larger error on new data.",
    ]
    return "\n".join(lines) + "\n"
