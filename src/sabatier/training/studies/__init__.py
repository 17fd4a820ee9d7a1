"""Studies: lists of training runs, summed up in tables and figures."""
