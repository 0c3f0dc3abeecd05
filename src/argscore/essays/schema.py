"""The competition's names."""

from enum import IntEnum

LABELS = ("Ineffective", "Adequate", "Effective")


class Kind(IntEnum):
    """An element's `discourse_type`. Stored models depend on these numbers."""

    LEAD = 0
    POSITION = 1
    CLAIM = 2
    COUNTERCLAIM = 3
    REBUTTAL = 4
    EVIDENCE = 5
    CONCLUDING_STATEMENT = 6


TYPES = tuple(kind.name.replace("_", " ").title() for kind in Kind)
