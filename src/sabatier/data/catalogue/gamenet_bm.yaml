description: 30 large molecules from biomass, plastics and polyurethanes on metal surfaces.
licence: MIT
citation: Pablo-García, Morandi et al., Nat. Comput. Sci. (2023), doi 10.1038/s43588-023-00437-y
functional: PBE-D2
reference: molecule
per: total
files: BM_dataset.tar.xz/data/BM_dataset/{family}/{metal}-{molecule}/CONTCAR
adsorbate: {elements: [C, H, N, O, S]}
tables: BM_dataset.tar.xz/data/BM_dataset/DFT_BM.csv
where: {Eads_DFT: "*"}
adsorption_energy: Eads_DFT
total_energy: Etot_DFT
id: "{family}/{name}"
group: "{family}/{molecule}"
keep: [family, molecule, metal]
download:
  url: https://raw.githubusercontent.com/ChenglongWang/GAME-Net/7850f6229061d7b48af7728d2c40b28cf8bb7f9c
  mirror: gamenet
  files:
    BM_dataset.tar.xz:
      url: https://github.com/ChenglongWang/GAME-Net/archive/7850f6229061d7b48af7728d2c40b28cf8bb7f9c.tar.gz
      members: ["data/BM_dataset/*/CONTCAR", data/BM_dataset/DFT_BM.csv]
      hash: members:5249a2aa484a2db5a5ebb3439642e973a53f6c1d7da814892b28dacdd8af0638
