"""Searching alloy compositions and arrangements for sites in an energy window."""
