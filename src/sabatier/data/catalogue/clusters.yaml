description: H on 44-atom alloy clusters, with bulk alloys and a test set of 85-atom clusters (PBE).
licence: MIT
citation: Otsuka et al., Comput. Mater. Sci. (2026), doi 10.1016/j.commatsci.2026.114987
functional: PBE
elements: transition_metals
adsorbate: H
total_energy: energy
id: "{name}:{frame}"
sets:
  - {set: cluster_44, files: data_demo/sample.xyz, where: {ad: "*"}, adsorption_energy: ad}
  - {set: bulk, files: data_demo/sample.xyz, where: {ad: null}, d_band: d_band_center}
  - {set: alexandria, files: data_demo/alexandria.xyz}
  - {set: cluster_85, files: data_demo/cluster_85.xyz, adsorption_energy: ad, part: test}
download:
  url: https://raw.githubusercontent.com/modelna/BE_OGCNN/e457b808f3cf0ed3f227e661fad719e7f8fef7d9
  mirror: otsuka2026
  files:
    data_demo/sample.xyz: sha256:a7e1e5a55ce7a3ad2a3b86a239df30d8bd6ddc6d2c7c8016032525028e2022b1
    data_demo/alexandria.xyz: sha256:dde0a187d06ff7f83b7957e00b746c2ad5dd9dcf905caefe13c3cfeeacbbf923
    data_demo/cluster_85.xyz: sha256:1407b83565951f60417210142d48a6f58198ab15b237f37328b3b709cac47086
