description: H on alloy clusters and slabs, and bulk cells. The energies are EMT, not DFT, and serve only to try the pipeline.
licence: MIT
files: starter.xyz
functional: EMT
adsorption_energy: e_ads
total_energy: energy
id: "{id}"
sets:
  - {set: cluster, where: {shape: cluster}}
  - {set: slab, where: {shape: slab}}
  - {set: bulk, where: {shape: bulk}}
