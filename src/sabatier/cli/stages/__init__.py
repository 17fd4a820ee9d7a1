"""The stages of dvc.yaml. Each module's `run` reads and writes the files in `layout`."""
