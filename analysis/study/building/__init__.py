"""Checked settings and their tables to a Study. `pipeline` has the steps in order."""
