"""Choices between conditions: side by side, a pick among several, and ranks."""
