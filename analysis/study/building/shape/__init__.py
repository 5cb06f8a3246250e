"""Where the answers lie in a table, and what each one is about."""
