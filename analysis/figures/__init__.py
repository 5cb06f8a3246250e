"""Result tables to matplotlib figures. Nothing here computes a statistic."""
