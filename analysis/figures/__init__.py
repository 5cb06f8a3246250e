"""Result tables to matplotlib figures. Nothing here computes a statistic.

Lengths are in ems, which are multiples of the style's font size, so a figure grows with its text.
"""

NO_GLYPHS = (
    "No installed font has all the characters of this study's names. Figures and PDFs show boxes in their place. "
    "In a figure, a code tells the names apart. Install a font for their script, such as Noto Sans CJK for Chinese, "
    "Japanese and Korean, and run this again."
)
