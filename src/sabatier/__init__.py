"""Adsorption energies of alloy particles, slabs and oxides, without relaxed geometries."""
