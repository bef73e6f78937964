"""The sizes past which a user's table is refused before it is loaded."""

from benign_overfitting.errors import InputError

MAX_BYTES = 200_000_000
MAX_CELLS = 20_000_000
MAX_COLUMNS = 1_000


def require_size(rows: int, columns: int, what: str = "the table") -> None:
    """Refuse a table with too many columns or cells."""
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(
            f"{what} has {rows:,} rows and {columns:,} columns, past the limit of "
            f"{MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells"
        )


def require_bytes(size: int, what: str, times: int = 1) -> None:
    """Refuse more than ``times`` the limit on bytes."""
    if size > times * MAX_BYTES:
        raise InputError(f"{what} is past the limit of {times * MAX_BYTES // 10**6:,} MB")
