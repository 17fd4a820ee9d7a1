description: H, CO and NO on 56 AgAuCuPdPt slabs (RPBE, GPAW).
licence: none stated
citation: J. Catal. (2024), doi 10.1016/j.jcat.2024.115322
functional: RPBE
adsorbate: {tag: 0}
hosts: {files: databases/slabs_out.db, match: slab_idx}
gases: databases/molecules_out.db
id: "{name}:{id}"
group: "{slab_idx}"
sets:
  - {set: H, files: databases/H_out.db}
  - {set: CO, files: databases/CO_out.db}
  - {set: "NO", files: databases/NO_fcc_out.db}
download:
  url: https://raw.githubusercontent.com/catalyticmaterials/CN_coupling_on_HEA/c047318817bf8375d12fa0053793f1ff110ec430
  mirror: hea_rpbe
  files:
    databases/H_out.db: sha256:81d64526c43fcdeca6f0000d6d7ae35ad14eb12b4568761b82e71e712cccb4b4
    databases/CO_out.db: sha256:331f2afece3272ff3e28869153a82dbef10d74020b9ca0abe27a2ad987334bd4
    databases/NO_fcc_out.db: sha256:b6eb494c10abd2eee4ebb213113b5181334b39358b6cb7bec2b220ba4ec5bcd5
    databases/slabs_out.db: sha256:f024adbb29db749d101582e57a45d253aa66bcd22ebaeafbd6faa2e736473c84
    databases/molecules_out.db: sha256:391f22037a65b34850562db73bc3fafdab8f8b7878e9203b2c366baba046810a
