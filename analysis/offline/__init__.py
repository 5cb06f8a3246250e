"""Ratings to recommenders, to lists, to a value of each metric for each user."""
