"""check.R: the functions of functions.R, followed by the models of one study."""
