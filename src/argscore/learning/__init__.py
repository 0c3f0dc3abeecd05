"""Folds, training, blending, statistics and the run folder. No essays, no debates."""
