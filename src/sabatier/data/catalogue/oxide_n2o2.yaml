description: N2 and O2 on 43 oxides, relaxed. The functional is not recorded.
licence: none stated
citation: github.com/medford-group/Screening-Metal-Compound-Active-Sites-N2-Adsorption
files: high_fidelity_screening_data.tar.xz/*/{oxide}_{space_group}_{cut}/{molecule}_{start}/converged.traj
hosts:
  files: high_fidelity_screening_data.tar.xz/*/{oxide}_{space_group}_{cut}/slab/converged.traj
  match: [oxide, space_group, cut]
gases: {N2: -555.1197, O2: -1152.7705}  # solved from the authors' table of adsorption energies
id: "{oxide}_{space_group}_{cut}/{molecule}_{start}"
group: "{oxide}_{space_group}_{cut}"
keep: [oxide, molecule]
download:
  url: https://raw.githubusercontent.com/medford-group/Screening-Metal-Compound-Active-Sites-N2-Adsorption/64dd020c00b6344ab075a13b1ba353530526a388
  mirror: oxide_n2o2
  files:
    high_fidelity_screening_data.tar.xz:
      url: https://github.com/medford-group/Screening-Metal-Compound-Active-Sites-N2-Adsorption/archive/64dd020c00b6344ab075a13b1ba353530526a388.tar.gz
      members: ["high_fidelity_screening_data/*/converged.traj"]
      hash: members:4ecb760b72feb39de1d6afb79e126e41d088ea3587f866f74ff27c3cca76ce68
