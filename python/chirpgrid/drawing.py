"""A signal's pictures, which the programs work out, on matplotlib's axes."""

import base64
import io
import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from chirpgrid.errors import Error, UsageError
from chirpgrid.server import Server

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def draw(source: "Server | pd.DataFrame | pd.Series[Any]", id: int | None = None) -> "Figure":
    """Draws a signal's waterfall, spectra and profile, side by side.

    Args:
        source: A server, or what `search` returned, or some or one of its rows.
        id: The signal's. Without it, the first row is drawn.
    """
    from matplotlib import pyplot  # It is slow to import, and chooses a display.

    if id is None:
        id = _first_id(source)
    signal, plots, png = (
        _from_server(source, id) if isinstance(source, Server) else _kept(source, id)
    )
    parts = [part for part in ("waterfall", "spectra", "shape") if plots.get(part)]
    if not parts:
        raise Error(f"signal {id} has no pictures: {plots['why_missing']}")
    figure = pyplot.figure(figsize=(4.5 * len(parts), 4), layout="constrained")
    axes = dict(zip(parts, figure.subplots(ncols=len(parts), squeeze=False)[0], strict=True))
    if "waterfall" in axes:
        _draw_waterfall(
            axes["waterfall"], plots["waterfall"], pyplot.imread(io.BytesIO(png)), signal
        )
    if "spectra" in axes:
        _draw_spectra(axes["spectra"], plots["spectra"])
    if "shape" in axes:
        _draw_shape(axes["shape"], plots["shape"])
    origin = signal["recording"] or signal["unit"]
    title = f"{signal['type'].capitalize()} {signal['id']} in {origin}"
    figure.suptitle(f"{title}, {signal['drift_hz_per_s']:+.3f} Hz/s", parse_math=False)
    return figure


def _first_id(source: "Server | pd.DataFrame | pd.Series[Any]") -> int:
    rows = source.signals(limit=1) if isinstance(source, Server) else source
    if rows.empty:
        raise UsageError("there is no signal to draw")
    return int(np.ravel(rows["id"])[0])


def _from_server(server: Server, id: int) -> tuple[dict[str, Any], dict[str, Any], bytes]:
    plots = server.plots(id)
    return server.signal(id), plots, server.waterfall_png(id) if plots["waterfall"] else b""


def _kept(
    signals: "pd.DataFrame | pd.Series[Any]", id: int
) -> tuple[dict[str, Any], dict[str, Any], bytes]:
    if "pictures" not in signals.attrs:
        raise UsageError(
            "these rows are not from one search, so they hold no pictures: for a server's signal, "
            "call draw(server, id)"
        )
    text = signals.attrs["pictures"].get(str(int(id)))
    if text is None:
        raise UsageError(
            f"the search kept no pictures of signal {id}: search(..., pictures=N) keeps those of "
            "the N strongest"
        )
    kept = json.loads(text)
    return kept["signal"], kept["plots"], base64.b64decode(kept["waterfall_png"])


def _draw_waterfall(
    axes: "Axes", view: Mapping[str, Any], image: Any, signal: Mapping[str, Any]
) -> None:
    # Ticks at sky frequencies would differ only in their last digits.
    origin_hz = round(signal["frequency_hz"])
    left, right = view["left_hz"] - origin_hz, view["right_hz"] - origin_hz
    top, bottom = view["top_s"], view["bottom_s"]
    axes.imshow(image, extent=(left, right, bottom, top), aspect="auto")
    across, down = (np.array(view["track"][axis]) for axis in "xy")
    # The line lies beside the track, which it would otherwise hide.
    for side in (-0.04, 0.04):
        along = left + (across + side) * (right - left)
        axes.plot(
            along, top + down * (bottom - top), "w:", linewidth=0.8, scalex=False, scaley=False
        )
    axes.locator_params(axis="x", nbins=5)
    origin = "an offset of " if signal["frequency_is_offset"] else ""
    axes.set(
        title=f"{view['darkest_db']:.1f} to {view['brightest_db']:.1f} dB over the noise",
        xlabel=f"Hz from {origin}{origin_hz:,} Hz",
        ylabel="Time, s",
    )


def _draw_spectra(axes: "Axes", spectra: Mapping[str, Any]) -> None:
    for key, name in (("before", "As recorded"), ("after", "De-chirped")):
        axes.plot(spectra[key]["x"], spectra[key]["y"], label=name, linewidth=1)
    axes.legend()
    axes.set(
        title=f"Spectrum, {spectra['first_s']:.2f} to {spectra['last_s']:.2f} s",
        xlabel=f"Hz from {spectra['center_hz']:,.2f} Hz",
        ylabel="Power over the noise",
    )


def _draw_shape(axes: "Axes", shape: Mapping[str, Any]) -> None:
    for key in ("measured", "fitted"):
        if shape.get(key, {}).get("x"):
            axes.plot(shape[key]["x"], shape[key]["y"], linewidth=1)
    axes.set(title=shape["title"], xlabel=shape["x_label"], ylabel=shape["y_label"])
