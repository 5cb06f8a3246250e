"""A study file and its tables to a Study. Each of the four packages here has one job, and `load` joins them."""
