description: Five VASP runs of Ir and H on Ir. The clean slab is smaller than the others and there is no gas run, so the gate stops it.
licence: BSD-style
citation: The test files of atomate
files: "{run}/outputs/vasprun.xml.gz"
hosts: {}
id: "ir_h:{run}"
download:
  url: https://raw.githubusercontent.com/hackingmaterials/atomate/2e541f297165254ac054b50e8132adaa282a01e0/atomate/vasp/test_files/adsorbate_wf
  mirror: vasp_ir_h
  files:
    1/outputs/vasprun.xml.gz: sha256:f431b61fc07209933097788bdc8e83cbeac3833fad17a94d07a771ad84099282
    2/outputs/vasprun.xml.gz: sha256:1a570eff171a4f085551773b9aee1ffefe625bbdf0c5213ac3a6fca18f5803ce
    3/outputs/vasprun.xml.gz: sha256:339430324b1eb209c4a211f3d11a0b42eb0c1396fa4c3b4339c3293f45f2c5c3
    4/outputs/vasprun.xml.gz: sha256:770f85db426bc0691160834d7d5e4aadeb700b5b9b5aa2364a99709048b0ad6c
    5/outputs/vasprun.xml.gz: sha256:b432ebee8258501c2abcca3f499f4e9b05a8e6c685b91b63fe9956814e0efcb2
