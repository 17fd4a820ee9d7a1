"""Graph rules and descriptors, packed in flat arrays."""
