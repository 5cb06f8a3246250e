"""What is particular to each survey tool: its own columns, its marks on responses, and how it packs answers."""
