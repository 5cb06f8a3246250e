"""The forms in which people choose between options, and the one record that each is read into."""
