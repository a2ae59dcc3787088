"""Tables on stdout."""

import sys

from rich import box
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from memtrial.render.table import Table, one_line


def show(table: Table) -> None:
    # In a file or a pipe nothing is wrapped, so that a row stays one line.
    console = Console(width=None if sys.stdout.isatty() else 10_000, highlight=False)
    grid = Grid(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for title, right in zip(table.header, table.numeric, strict=True):
        grid.add_column(Text(one_line(title)), justify="right" if right else "left", overflow="fold")
    for row in table.rows:
        grid.add_row(*(Text(one_line(cell)) for cell in row))
    console.print(Text(one_line(table.caption), style="bold"), "", grid, "", sep="\n")
    for note in table.notes:
        console.print(Text(one_line(note), style="dim"))
    if table.notes:
        console.print()
