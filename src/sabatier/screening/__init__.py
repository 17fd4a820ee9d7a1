"""Prediction, site screening, composition search and tabular design."""
