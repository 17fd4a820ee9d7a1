"""The MLflow store, run logging, the registry and the served model."""
