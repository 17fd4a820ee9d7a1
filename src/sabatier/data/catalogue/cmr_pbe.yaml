description: Eight adsorbates on top of 25 metals, at full coverage (PBE).
licence: none stated
citation: Computational Materials Repository, adsorption.db
functional: PBE
files: adsorption.db
adsorbate: {elements: [H, C, N, O]}
adsorption_energy: PBE_adsorp
reference: {H: H2, O: O2, N: N2, OH: [H2O, H2], CH: [CH4, H2]}
id: "{surf_mat}-{adsorbate}"
group: "{surf_mat}"
download:
  url: https://raw.githubusercontent.com/ulissigroup/uncertainty_benchmarking/1a65f2e2159131585afd7ad7d6a3bcf4d39bc479/preprocessing/pull_data/cmr
  mirror: cmr
  files:
    adsorption.db: sha256:2ea151bbf599868fb48d615b784f8bf9c82cac94f51baf85697e1c28e025e9bf
