"""Print a section on the terminal. Figures are left out."""

import sys

from rich import box
from rich.console import Console
from rich.table import Table as Grid

from analysis.report.document import Bullets, Heading, Paragraph, Section, Table, plain

_WIDTH_IN_A_LOG = 160  # characters


def _grid(table: Table) -> Grid:
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for place, title in enumerate(table.header):
        grid.add_column(plain(title), justify="left" if place < table.keys else "right", overflow="fold")
    for row in table.rows:
        grid.add_row(*map(plain, row))
    return grid


def print_section(section: Section) -> None:
    width = None if sys.stdout.isatty() else _WIDTH_IN_A_LOG
    console = Console(markup=False, emoji=False, highlight=False, width=width)  # users' text stays as it is
    for block in section.blocks:
        match block:
            case Heading(text):
                console.print(f"\n{plain(text)}", style="bold")
            case Paragraph(text):
                console.print(plain(text), soft_wrap=True)
            case Bullets(items):
                for item in items:
                    console.print(f"- {plain(item)}", soft_wrap=True)
            case Table():
                console.print("", _grid(block))
