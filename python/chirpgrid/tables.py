"""JSON rows as DataFrames, whose types do not depend on which rows there are."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

_TYPES = {
    "int64": ("id", "fft_length", "detections", "rank", "units"),
    "Int64": ("polarisation",),
    "bool": ("frequency_is_offset",),
    "float64": (
        *("power", "noise_chance", "credit", "recent_credit", "period_credit"),
        *("off_target_sigmas", "off_target_odds"),
    ),
    "string": (
        *("type", "project", "unit", "frame", "recording", "source", "cadence", "label", "note"),
        *("caveat", "name", "team_name", "vendor", "back_end"),
    ),
}
_TYPE_BY_NAME = {name: dtype for dtype, names in _TYPES.items() for name in names}
_UNITS = ("_hz", "_s", "_hours", "_degrees", "_per_hour", "_per_unit")


def _column(name: str, values: list[Any]) -> "pd.Series[Any]":
    if name.endswith("_utc"):
        times = pd.to_datetime(pd.Series(values, dtype=object), format="ISO8601", utc=True)
        return times.dt.as_unit("us")
    if name.endswith("_id"):
        return pd.Series(values, dtype="Int64")
    if name.endswith("_scans"):
        return pd.Series(values, dtype="int64")
    return pd.Series(values, dtype="float64" if name.endswith(_UNITS) else _TYPE_BY_NAME.get(name))


def table(fields: Sequence[str], rows: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    """A field that is new to this package gets the type that pandas infers."""
    return pd.DataFrame({name: _column(name, [row[name] for row in rows]) for name in fields})
