description: Many O or OH on Pt particles and slabs. That labels are totals, from water and H2, is inferred from their values.
licence: MIT
citation: Bang et al., Nat. Commun. (2023), doi 10.1038/s41467-023-38758-1
adsorbate: {elements: [O, H]}
tables: {file: "{folder}/*.csv", columns: [name, label]}
adsorption_energy: label
per: total
reference: [H2O, H2]
sets:
  - {set: O, files: data_be-cgcnn.zip/O, id: "O/{name}"}
  - {set: OH, files: data_be-cgcnn.zip/OH, id: "OH/{name}"}
download:
  url: https://raw.githubusercontent.com/kihoon-bang/GCNN_bond_embedding/fd2e4d7514cb5240a78d5beb9084ec8e82d96f4e
  mirror: bang_pt
  files:
    data_be-cgcnn.zip: sha256:a82dac14d3a44622c5be9394d64ab1eccf7f7b8a593436561e9c3744ff25ae8b
