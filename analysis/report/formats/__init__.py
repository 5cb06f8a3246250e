"""A document as HTML, Quarto, Word, PDF or LaTeX. Each format escapes all text."""
