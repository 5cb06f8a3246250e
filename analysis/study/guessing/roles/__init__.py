"""Which columns say who answered, in which condition, about which stimulus and in which order."""
