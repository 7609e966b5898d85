"""What can go wrong. Each message names the cause, mostly in the program's or server's words."""

import pandas as pd


class Error(Exception):
    """The base of this package's errors."""


class UsageError(Error, ValueError):
    """An argument is unknown, or has a value that cannot be used."""


class SearchError(Error):
    """A recording could not be searched. `signals` has those of any others that could."""

    def __init__(self, cause: str, signals: pd.DataFrame | None = None) -> None:
        super().__init__(cause)
        self.signals = signals


class ServerError(Error):
    """A request failed. `status` is HTTP's, or None if no answer came."""

    def __init__(self, cause: str, status: int | None = None) -> None:
        super().__init__(cause)
        self.status = status


class ChirpgridWarning(UserWarning):
    """A program's warning, such as that a recording gives no centre frequency."""
