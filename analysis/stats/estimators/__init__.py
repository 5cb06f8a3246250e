"""Estimators. Each takes arrays and returns a record, and knows nothing of studies or reports."""
