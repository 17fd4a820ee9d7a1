"""Which untried substitutions meet several criteria, from a small table of DFT results."""
