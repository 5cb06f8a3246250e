"""A study file and its tables to a Study: reshape, score, join, exclude and audit."""
