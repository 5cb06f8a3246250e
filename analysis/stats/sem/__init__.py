"""Structural equation models, as lavaan's sem() fits them. stats/paths.py is the way in."""
