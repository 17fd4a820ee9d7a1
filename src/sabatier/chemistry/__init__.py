"""Elements, structures, bonds, sites, and particle and slab builders."""
