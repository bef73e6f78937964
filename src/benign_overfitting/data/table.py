"""A user's table, whatever file it came from, and how its columns are named."""

import re
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from benign_overfitting.errors import InputError


def plain(name: object) -> str:
    """A column's name without its letter case and spacing, and without single quotes around it."""
    return re.sub(r"^'(.*)'$", r"\1", re.sub(r"[\s_]+", "", str(name))).casefold()


@dataclass(frozen=True, eq=False)
class Table:
    """``cells`` is indexed by the row numbers that messages use.

    Without a ``header``, its columns are named 1, 2, … ``separator`` is that of a text file.
    ``unfit`` names the columns that are no feature by default, each with the reason.
    """

    cells: pd.DataFrame
    header: bool = True
    separator: str | None = None
    unfit: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, frame: pd.DataFrame, first_row: int) -> Table:
        """A DataFrame's table. An index counts as columns, unless it only numbers the rows."""
        numbered = frame.index.names == [None] and pd.api.types.is_integer_dtype(frame.index)
        if not numbered:
            levels = [
                pd.Series(frame.index.get_level_values(at), frame.index, name=name or "")
                for at, name in enumerate(frame.index.names)
                if name is None or name not in frame.columns
            ]
            frame = pd.concat([*levels, frame], axis=1)
        return cls(frame.set_axis(range(first_row, first_row + len(frame))))

    @cached_property
    def names(self) -> list[str]:
        """The columns' names. One that pandas made up for an empty name is empty again."""
        names = (" ".join(str(name).split()) for name in self.cells.columns)
        return ["" if name.startswith("Unnamed: ") else name for name in names]

    def find(self, wanted: str | None, role: str) -> int:
        """The index of a column, given its name or its position: from 1, or from -1 backwards."""
        names = self.names
        alike = [at for at, name in enumerate(names) if wanted and plain(name) == plain(wanted)]
        found = [at for at in alike if names[at] == wanted] or alike
        if len(found) > 1:
            raise InputError(
                f"{len(found)} columns are named like the {role} {wanted!r}: rename one"
            )
        if found:
            return found[0]
        position = int(wanted) if wanted and re.fullmatch(r"-?\d{1,4}", wanted) else 0
        if -len(names) <= position < 0:
            return len(names) + position
        # Among columns named 0, 1, 2, a number could be taken either way.
        if 0 < position <= len(names) and not any(name.isdecimal() for name in names):
            return position - 1
        problem = (
            f"there is no {role} column {wanted!r}" if wanted else "name the target (--target)"
        )
        if self.header:
            listed = ", ".join(map(repr, filter(None, names)))
            raise InputError(f"{problem}. The columns are: {listed}")
        raise InputError(
            f"{problem}. Row {self.cells.index[0]} was read as data, so columns go by position: "
            f"1 to {len(names)}, or -1 for the last. If that row holds names, pass --header"
        )
