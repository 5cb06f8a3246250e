"""Who to ask, who sees what, how many are needed; and the study simulator."""
