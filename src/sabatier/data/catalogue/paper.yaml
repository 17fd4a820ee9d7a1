description: The BE-OGCNN authors' full files with their own split, 19-atom clusters and OC20 slabs.
licence: MIT
citation: Otsuka et al., Comput. Mater. Sci. (2026), doi 10.1016/j.commatsci.2026.114987
functional: PBE
elements: transition_metals
adsorbate: H
total_energy: energy
id: "{name}:{frame}"
sets:
  # In the three files of the split, `energy` repeats `ad`. Their rows are merged with those of
  # cluster_44.xyz, which holds the total energies.
  - {set: cluster_44, files: data_demo/cluster_44_train.xyz, adsorption_energy: ad, total_energy: null, part: train}
  - {set: cluster_44, files: data_demo/cluster_44_valid.xyz, adsorption_energy: ad, total_energy: null, part: valid}
  - {set: cluster_44, files: data_demo/cluster_44_test.xyz, adsorption_energy: ad, total_energy: null, part: test}
  - {set: cluster_44, files: data_demo/cluster_44.xyz, adsorption_energy: ad}
  - {set: cluster_19, files: data_demo/cluster_19.xyz, adsorption_energy: ad, part: train}
  - {set: oc20, source: oc20, functional: RPBE, files: data_demo/oc20.xyz, adsorption_energy: ad, part: train}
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
    data_demo/cluster_19.xyz: git:6faa43aaff7cdcb7e7580f5ced35d1c180c50875
    data_demo/cluster_44.xyz: git:eabe73b8c6f57c21f501302fd459606ea2ddf5d6
    data_demo/oc20.xyz: git:eaf1b6fe8a91ad03a14c76d83234b499973341fe
    # The split exists only at an earlier commit, which is all that pins it.
    data_demo/cluster_44_train.xyz:
      url: https://raw.githubusercontent.com/modelna/BE_OGCNN/025bdcea435938160885f987d3d7dcab8a63ffe7/data_demo/cluster_44_train.xyz
    data_demo/cluster_44_valid.xyz:
      url: https://raw.githubusercontent.com/modelna/BE_OGCNN/025bdcea435938160885f987d3d7dcab8a63ffe7/data_demo/cluster_44_valid.xyz
    data_demo/cluster_44_test.xyz:
      url: https://raw.githubusercontent.com/modelna/BE_OGCNN/025bdcea435938160885f987d3d7dcab8a63ffe7/data_demo/cluster_44_test.xyz
