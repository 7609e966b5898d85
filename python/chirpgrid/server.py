"""A server's JSON API."""

from collections.abc import Iterator
from itertools import islice
from typing import Any
from urllib.parse import parse_qs, urlsplit

import pandas as pd
import requests
from requests.adapters import HTTPAdapter, Retry

from chirpgrid.errors import ServerError, UsageError
from chirpgrid.tables import table

_PAGE_ROWS = 1000
_MOST_SIGNALS_BY_OFFSET = 10_000
_MOST_EVENTS = 1000
_TIMEOUT_S = 60


class Server:
    """The site of a `gpuserver --http`.

    Args:
        url: Such as `http://127.0.0.1:8080`, or the operator's link, which has the token in it.
        token: What `gpuserver site-token` prints. Without it, only public signals show.
    """

    def __init__(self, url: str, token: str | None = None) -> None:
        parts = urlsplit(url if "://" in url else f"http://{url}")
        self.url = f"{parts.scheme}://{parts.netloc}"
        self._session = requests.Session()
        # A busy server, or one that is asked too often, says to come back.
        retry = Retry(
            total=5, connect=0, status_forcelist=(429, 503), backoff_factor=1, raise_on_status=False
        )
        self._session.mount(self.url, HTTPAdapter(max_retries=retry))
        if token := token or parse_qs(parts.query).get("token", [""])[0]:
            self._session.headers["Authorization"] = f"Bearer {token.strip()}"

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.url!r})"

    def signals(self, limit: int | None = None, **filters: Any) -> pd.DataFrame:
        """All signals that match, or the first `limit`, the strongest first.

        The filters are the API's, such as `unflagged=True`, `label="candidate"`, `type="pulse"`,
        `recording_id=7`, `min_frequency_hz=1420e6` or `sort="frequency"`.
        """
        matches = self.get("signals", **filters, limit=1)["total_rows"]
        if min(matches, limit or matches) < _MOST_SIGNALS_BY_OFFSET:
            rows = list(islice(self._rows("signals", "signals", filters, limit), limit))
        elif {"sort", "ascending", "offset"} & filters.keys():
            raise UsageError("the server cannot sort so many signals: sort the DataFrame instead")
        else:
            rows = sorted(self._signals_by_frequency(filters), key=lambda row: -row["power"])
        # A signal may move from one page to the next while results come in.
        signals = self._table("SiteSignal", list({row["id"]: row for row in rows}.values())[:limit])
        return signals.drop(columns="start_unix_s")

    def events(self, limit: int | None = None, **filters: Any) -> pd.DataFrame:
        """Events, the strongest first. Filters include `cadence` and `min_scans`."""
        events = list(islice(self._rows("events", "events", filters, limit), limit))
        if limit is None and len(events) >= _MOST_EVENTS:
            raise UsageError(
                f"the server lists only {_MOST_EVENTS} events: give a filter, or a limit"
            )
        own = [name for name in self._fields("SiteEvent", events) if name != "signal"]
        own.sort(key=lambda name: name == "scans")  # It comes last, as in an export.
        signals = [event["signal"] for event in events]
        fields = list(dict.fromkeys(self._fields("SiteSignal", signals) + own))
        rows = [event["signal"] | event for event in events]
        return table(fields, rows).drop(columns="start_unix_s")

    def signal(self, id: int) -> dict[str, Any]:
        """One signal's fields, and its `finders`."""
        report = self.get(f"signals/{int(id)}")
        return dict(report["signal"], finders=report["finders"])

    def plots(self, id: int) -> dict[str, Any]:
        """The numbers behind a signal's pictures. `chirpgrid.draw` draws them."""
        return self.get(f"signals/{int(id)}/plots")

    def waterfall_png(self, id: int) -> bytes:
        """A signal's waterfall, with no margins. `plots` gives its axes."""
        return self._ask(f"signals/{int(id)}/waterfall.png", {}).content

    def leaderboard(
        self, board: str = "user", limit: int | None = None, **filters: Any
    ) -> pd.DataFrame:
        """The ranks of each "user", "team", "host" or "device". Filters include `order="week"`."""
        rows = self._rows("leaderboard", "rows", filters | {"board": board}, limit)
        return self._table("LeaderboardRow", list(islice(rows, limit)))

    def get(self, path: str, **parameters: Any) -> dict[str, Any]:
        """Any JSON under /api/v1/, such as "overview". "openapi.json" lists the paths."""
        response = self._ask(path, parameters)
        try:
            return dict(response.json())
        except (ValueError, TypeError):
            cause = f"{self.url} is not a Chirpgrid site: its answer is not the API's"
            raise ServerError(cause, response.status_code) from None

    def _ask(self, path: str, parameters: dict[str, Any]) -> requests.Response:
        query = {
            name: str(value).lower() if pd.api.types.is_bool(value) else value
            for name, value in parameters.items()
        }
        try:
            response = self._session.get(
                f"{self.url}/api/v1/{path}", params=query, timeout=_TIMEOUT_S
            )
        except requests.RequestException as error:
            raise ServerError(
                f"no answer from {self.url}, which should be the address of `gpuserver --http`: "
                f"{_first_cause(error)}"
            ) from error
        if response.ok:
            return response
        try:
            cause = response.json()["error"]
        except (ValueError, TypeError, KeyError):
            cause = f"{response.url} gave {response.status_code} {response.reason}"
        raise ServerError(cause, response.status_code)

    def _rows(
        self, path: str, key: str, filters: dict[str, Any], limit: int | None
    ) -> Iterator[dict[str, Any]]:
        page = {"offset": filters.get("offset", 0), "limit": min(limit or _PAGE_ROWS, _PAGE_ROWS)}
        while True:
            answer = self.get(path, **filters | page)
            yield from answer[key]
            page["offset"] += page["limit"]
            if len(answer[key]) < page["limit"] or page["offset"] >= answer["total_rows"]:
                return

    def _signals_by_frequency(self, filters: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """An offset reaches only so far, so each page starts at the last frequency before it."""
        page: dict[str, Any] = filters | {
            "sort": "frequency",
            "ascending": True,
            "limit": _PAGE_ROWS,
            "offset": 0,
        }
        while True:
            rows = self.get("signals", **page)["signals"]
            yield from rows
            if len(rows) < _PAGE_ROWS:
                return
            last_hz = rows[-1]["frequency_hz"]
            if last_hz != page.get("min_frequency_hz"):
                page.update(min_frequency_hz=last_hz, offset=0)
            page["offset"] += sum(row["frequency_hz"] == last_hz for row in rows)

    def _table(self, schema: str, rows: list[dict[str, Any]]) -> pd.DataFrame:
        return table(self._fields(schema, rows), rows)

    def _fields(self, schema: str, rows: list[dict[str, Any]]) -> list[str]:
        if rows:
            return list(rows[0])
        return list(self.get("openapi.json")["components"]["schemas"][schema]["properties"])


def _first_cause(error: BaseException) -> BaseException:
    inner = error.__cause__ or error.__context__
    return error if inner is None else _first_cause(inner)
