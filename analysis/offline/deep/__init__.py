"""The five deep recommenders of the first paper, in plain PyTorch. Nothing outside this package imports it."""
