description: 207 molecules on 14 metal surfaces, relaxed.
licence: MIT
citation: Pablo-García, Morandi et al., Nat. Comput. Sci. (2023), doi 10.1038/s43588-023-00437-y
functional: PBE-D2
reference: molecule
per: total
files: benchmarks/ocp/datasets/FG_dataset_lite.tar.xz/{family}/structures/{metal}-{molecule}-{pose}.contcar
adsorbate: {elements: [C, H, N, O, S]}
# Names recur between families, so each family's own tables are used.
tables:
  - {file: "data/FG_dataset/{family}/energies.dat", columns: [name, adsorbed]}
  - {file: data/FG_dataset/metal_surfaces/energies.dat, columns: [name, clean], match: "{metal}-0000"}
  - {file: "data/FG_dataset/gas_{family}/energies.dat", columns: [name, gas], match: "{molecule}"}
adsorption_energy: adsorbed - clean - gas
total_energy: adsorbed
id: "{family}/{name}"
group: "{family}/{molecule}"
keep: [family, molecule, metal]
download:
  url: https://raw.githubusercontent.com/ChenglongWang/GAME-Net/7850f6229061d7b48af7728d2c40b28cf8bb7f9c
  mirror: gamenet
  files:
    benchmarks/ocp/datasets/FG_dataset_lite.tar.xz: sha256:ce0a7f9b3d16bfb44d098233198225a28c15505435b4ad741e349989951b3e4e
    data/FG_dataset/amides/energies.dat: sha256:87c193872f5470378a5ec9758a55e33ae3ecc686207e73d0d78a315bfce0c8cc
    data/FG_dataset/amidines/energies.dat: sha256:fa15406f54a1dd8f84c59c489c60fc57af7caa3b916a56bf04f6b0cdc466b626
    data/FG_dataset/aromatics/energies.dat: sha256:3a6ec15d6da8f5954c4929e46c333f5acb296de5a38ed6c3f16a727be4b078c1
    data/FG_dataset/aromatics2/energies.dat: sha256:ad1f8892b261092574c33f997571233f21049e644ce46e0321d1e317fbcb60d9
    data/FG_dataset/carbamate_esters/energies.dat: sha256:6b23e5a1292dbd1313df4342ee66cc3b4b72d3c0e5259de0c0ac5fc28be23da9
    data/FG_dataset/gas_amides/energies.dat: sha256:d8806a5bb7499501ce0d1813fd0a1dcfc808bc1712d0d58b5a2481f231f389ef
    data/FG_dataset/gas_amidines/energies.dat: sha256:932ec01f62a6591e512f56980cb5462ab518d5dedabcf6334a36040f1f31fb7d
    data/FG_dataset/gas_aromatics/energies.dat: sha256:e83089b1905a9c345dc36993856f6d10a9ad2e7539ab3cf72c7c8acb37540a49
    data/FG_dataset/gas_aromatics2/energies.dat: sha256:b800d6bf135dc3d4065f0a248e5f9d96ce1ca414023470c2c73abffce89413d0
    data/FG_dataset/gas_carbamate_esters/energies.dat: sha256:1520f92b7264731018a05d3c7a36a3af50c54c53042584a2eea71003dae1d48c
    data/FG_dataset/gas_group2/energies.dat: sha256:d933f5ca7c7db197b9e5e93820f1e0e929165e60b4882165ff9a49a7e6af80e1
    data/FG_dataset/gas_group2b/energies.dat: sha256:b8c63af2ad597bd80aab866e90e1aaba3c6379bb00d58cf91e463c77cc868ede
    data/FG_dataset/gas_group3N/energies.dat: sha256:ab3a92c5daae2e4c838de677eb8af3f0f64903d1e93be955cfad328b1dbf88cb
    data/FG_dataset/gas_group3S/energies.dat: sha256:c7e6237e74901f3e98792d2b50ed9180c4bc340510f304be2c6070e49bc004f3
    data/FG_dataset/gas_group4/energies.dat: sha256:4b1ee8c47eb2d0c8549e0d91715085a12ae27a9f12a8f42d443431a525738262
    data/FG_dataset/gas_oximes/energies.dat: sha256:9f32d26b9bf2570ed9b663a036198435f0f1b6635188065f27839c69b3f7f980
    data/FG_dataset/group2/energies.dat: sha256:ed21e635fa040ce475e428faaeb3b282ff36b1f9f8d40e76f7dc64e0321ad39a
    data/FG_dataset/group2b/energies.dat: sha256:3739a3637a4a19815b6abfa4edc12fcf2599238fb5f4acdef503df470c28ed97
    data/FG_dataset/group3N/energies.dat: sha256:9cdaf520bae9351a549003c5ca4c1f79e35784a6faf324d21f488cc3ef10b4f1
    data/FG_dataset/group3S/energies.dat: sha256:f62fea047ea7ab22040f866363e30190757891462c6918941e0cc0c133e03db3
    data/FG_dataset/group4/energies.dat: sha256:c2c872f5073211fd28ff75d0b40b90fbfe095337f4c8869660e75488e6a392b8
    data/FG_dataset/metal_surfaces/energies.dat: sha256:d536bfc530fa5d56720a0d18b6f33b0c62bf7a7334402a8dadd56859e5fcc92a
    data/FG_dataset/oximes/energies.dat: sha256:318d4fd8dbf361e256bc795415493b4af2d691683ddce2364ab24b430b1392bb
