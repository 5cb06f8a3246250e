"""The recommenders that need no PyTorch. `analysis.offline.models` has their names."""
