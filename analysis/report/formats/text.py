"""A section for the terminal. Figures are left out."""

import sys

from rich import box
from rich.console import Console
from rich.table import Column
from rich.table import Table as Grid

from analysis.report.document import Bullets, Heading, Paragraph, Section, Table, plain


def print_section(section: Section) -> None:
    console = Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 160)
    for block in section.blocks:
        match block:
            case Heading(text):
                console.print(f"\n{plain(text)}", style="bold")
            case Paragraph(text):
                console.print(plain(text), soft_wrap=True)
            case Bullets(items):
                console.print("\n".join(f"- {plain(item)}" for item in items), soft_wrap=True)
            case Table():
                columns = [
                    Column(plain(title), justify="left" if i < block.keys else "right", overflow="fold")
                    for i, title in enumerate(block.header)
                ]
                grid = Grid(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
                for row in block.rows:
                    grid.add_row(*map(plain, row))
                console.print("", grid)
