"""A Study to result tables, one module per analysis."""
