"""How often each claim is false, and how often it is found, on simulated studies of many designs."""
