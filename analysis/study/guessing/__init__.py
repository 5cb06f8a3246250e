"""What a table of responses settles about its study, and the questions that it leaves."""
