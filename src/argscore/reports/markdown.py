"""Tables as Markdown that also lines up in a terminal."""

from collections.abc import Iterable, Sequence


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Align the first column to the left and the others to the right.

    >>> print(markdown_table(["model", "loss"], [["ours", 0.6]]))
    | model | loss |
    | :---- | ---: |
    | ours  |  0.6 |
    """
    cells = [[str(cell).replace("|", r"\|") for cell in row] for row in (header, *rows)]
    first, *others = (max(4, *map(len, column)) for column in zip(*cells, strict=True))
    cells.insert(1, [":".ljust(first, "-"), *(":".rjust(width, "-") for width in others)])
    lines = ([row[0].ljust(first), *map(str.rjust, row[1:], others)] for row in cells)
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def p_value(p: float) -> str:
    """
    >>> p_value(0.04321), p_value(1e-9)
    ('0.0432', '<0.0001')
    """
    return f"{p:.4f}" if p >= 0.0001 else "<0.0001"
