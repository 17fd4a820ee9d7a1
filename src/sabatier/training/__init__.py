"""The training loop, metrics, calibration, sweeps and studies."""
