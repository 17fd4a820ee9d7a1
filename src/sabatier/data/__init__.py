"""Source cards, the catalogue, readers, the quality gate and splits."""
