"""Files to tables: formats, and the header layouts of survey tools."""
