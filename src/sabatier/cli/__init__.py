"""Thin commands. DVC stages call only these."""
