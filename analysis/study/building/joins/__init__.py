"""What other files and columns add to the responses: features, logs, lists and free text."""
