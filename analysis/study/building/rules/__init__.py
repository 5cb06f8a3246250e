"""The rules that leave out rows, trials and people, and the counts of what they left out."""
