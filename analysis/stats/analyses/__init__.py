"""The analyses that users call. Each takes a study and returns tidy tables."""
