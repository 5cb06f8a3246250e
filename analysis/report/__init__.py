"""Results to one document, and the document to each format."""
