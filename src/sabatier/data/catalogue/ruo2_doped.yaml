description: Free energies of O, OH and OOH on 535 doped RuO2 slabs. Each adsorbate is placed on atom 96 of the clean slab.
licence: none stated
citation: github.com/ShangZhe-1999/RuO2-based_OER_catalysts
functional: PBE-D3
label_kind: free_energy
files: substrate.tar.xz/structure/substrate
tables:
  file: original data/energy-activity
  columns: [name, slab, e_oh, g_oh, e_o, g_o, e_ooh, g_ooh]
where: {slab: "*"}
reference: [H2O, H2]
group: "{name}"
sets:
  - set: OH
    id: "{name}/OH"
    adsorbate: {formula: OH, site: 96}
    adsorption_energy: e_oh + g_oh - slab + 10.82
  - set: O
    id: "{name}/O"
    adsorbate: {formula: O, site: 96}
    adsorption_energy: e_o + g_o - slab + 7.42
  - set: OOH
    id: "{name}/OOH"
    adsorbate: {formula: OOH, site: 96}
    adsorption_energy: e_ooh + g_ooh - slab + 18.24
download:
  url: https://raw.githubusercontent.com/ShangZhe-1999/RuO2-based_OER_catalysts/033d9442da89df0a23a412644d4d2a924a12a9bd
  mirror: ruo2_doped
  files:
    original data/energy-activity: sha256:03828d35ae5468b662f98c00111239beadfeca5c70fca9da56cd9ae713239cc5
    substrate.tar.xz:
      url: https://github.com/ShangZhe-1999/RuO2-based_OER_catalysts/archive/033d9442da89df0a23a412644d4d2a924a12a9bd.tar.gz
      members: ["structure/substrate/*/POSCAR"]
      hash: members:ba4def5faefde905b8533d3410a05cb64496ca21f3db433f6f1e1314a8b150b1
