extends: gamenet
description: The labels of gamenet on the geometries from which its relaxations started.
files: benchmarks/ocp/datasets/FG_dataset_lite.tar.xz/{family}/structures/{metal}-{molecule}-{pose}.poscar
total_energy: null
