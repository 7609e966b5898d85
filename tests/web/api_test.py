"""The JSON API, and what holds for every path."""

import contextlib
import json
import resource
import socket
from pathlib import Path
from typing import Any

import filled_site as filled
import jsonschema
import protocol
import pytest
from filled_site import FilledSite
from observed_site import ObservedSite
from site_server import Server, eventually


def as_json_schema(part: Any) -> Any:
    """OpenAPI 3.0's `nullable` in JSON Schema's terms, and with no undescribed keys."""
    if not isinstance(part, dict):
        return part
    schema = {key: as_json_schema(value) for key, value in part.items()}
    if "properties" in schema:
        schema["additionalProperties"] = False
    return {"anyOf": [schema, {"type": "null"}]} if schema.pop("nullable", False) else schema


def test_every_described_path_answers_as_described(
    site: FilledSite, observed: ObservedSite
) -> None:
    description = site.server.api("openapi.json")
    signal = site.server.api("signals")["signals"][0]["id"]
    ids = {"users": site.user_id, "teams": site.team_id, "hosts": site.host_id, "signals": signal}
    ids |= {"recordings": 1, "events": observed.source_id}
    assert len(description["paths"]) >= 20
    for path, item in description["paths"].items():
        server = observed.server if "/recordings" in path or "/events" in path else site.server
        reply = server.get(path.format(id=ids[path.split("/")[3]]) if "{" in path else path)
        assert reply.status == 200, path
        assert "default-src 'none'" in reply.headers["Content-Security-Policy"]
        schema = item["get"]["responses"]["200"]["content"][reply.headers["Content-Type"]]["schema"]
        if schema:
            whole = as_json_schema(schema | {"components": description["components"]})
            jsonschema.validate(json.loads(reply.body), whole)


@pytest.mark.parametrize("board", ["user", "team", "host", "device"])
def test_a_generated_client_reads_the_same_leaderboard(site: FilledSite, board: str) -> None:
    request = protocol.messages("stats").GetLeaderboardRequest(board=board.upper())
    answer = protocol.stub("Stats", site.server.address).GetLeaderboard(request)
    by_grpc = [(row.rank, row.name, row.credit) for row in answer.rows]
    assert len(by_grpc) == (1 if board == "team" else 2)
    by_command = json.loads(site.server.command("leaderboard", "--by", board, "--json"))
    for rows in (by_command, site.server.api(f"leaderboard?board={board}")["rows"]):
        assert [(row["rank"], row["name"], row["credit"]) for row in rows] == by_grpc


def test_a_host_shows_its_devices_but_not_its_name(site: FilledSite) -> None:
    host = site.server.api(f"hosts/{site.host_id}")
    assert host["rig"]["devices"][0]["memory_bytes"] == filled.GPU_MEMORY_BYTES
    assert [result["state"] for result in host["results"]] == ["accepted"]
    text = json.dumps([host, site.server.api(f"users/{site.user_id}")])
    for secret in (f'"{socket.gethostname()}"', "private-host-name", "GPU-", "127.0.0.1"):
        assert secret not in text


def test_nobody_has_a_page_before_their_first_credit(site: FilledSite) -> None:
    unpaid = site.unpaid_host
    for path in (f"users/{unpaid.user_id}", f"hosts/{unpaid.id}", f"teams/{site.team_id + 1}"):
        assert site.server.get(f"/{path}").status == 404
        assert site.server.get(f"/api/v1/{path}").status == 404
    assert site.server.api("overview")["volunteers"] == 2


def test_a_deleted_account_vanishes_and_its_signals_stay(site: FilledSite, copy: Server) -> None:
    signal = copy.api("signals")["signals"][0]["id"]
    protocol.manage_account(copy.address, site.user_key, delete_account=True)
    for path in (f"/users/{site.user_id}", f"/hosts/{site.host_id}"):
        assert copy.get(path).status == 404
    for path in ("/", "/leaderboard", f"/teams/{site.team_id}", f"/signals/{signal}"):
        page = copy.get(path)
        assert page.status == 200 and "alert(1)" not in page.text


def test_private_signals_are_nowhere_and_at_once(site: FilledSite, copy: Server) -> None:
    assert {signal["project"] for signal in copy.api("signals")["signals"]} == {"seti-like"}
    copy.command("project", "public", "secret")
    signal = eventually(lambda: copy.api("signals?project=secret")["signals"])[0]["id"]
    api = f"/api/v1/signals/{signal}"
    paths = [f"/signals/{signal}", api, f"{api}/plots", f"{api}/waterfall.png"]
    assert [copy.get(path).status for path in paths] == [200] * 4
    assert f'"/signals/{signal}"' in copy.get("/signals").text
    assert copy.api(f"users/{site.other_user_id}")["results"][0]["unit"] == "tracking"

    copy.command("project", "private", "secret")
    assert [copy.get(path).status for path in paths] == [404] * 4
    assert f'"/signals/{signal}"' not in copy.get("/signals").text
    assert copy.api("signals?project=secret") == {"signals": [], "total_rows": 0}
    assert copy.api(f"users/{site.other_user_id}")["results"][0]["unit"] == ""
    assert "secret" in copy.get("/").text

    copy.command("project", "private", "spare")
    assert copy.api(f"users/{site.user_id}")["refusals"][0]["reason"] == "it failed a check"


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("leaderboard?board=cats", 400, "board must be one of user, team, host, device"),
        ("leaderboard?limit=1001", 400, "1000"),
        ("leaderboard?offset=-1", 400, "offset must be a whole number"),
        ("leaderboard?oder=week", 400, 'no parameter "oder"'),
        ("leaderboard?project=%FF%0A", 404, "there is no project"),
        ("signals?min_power=nan", 400, "min_power must be a number"),
        ("signals?type=wow", 400, "type must be one of"),
        ("signals?offset=10000", 400, "offset under 10000"),
        ("users/99999999999999999999", 404, "no such page"),
        ("signals/999999/waterfall.png", 404, "no public signal"),
    ],
)
def test_a_wrong_request_is_told_why(empty: Server, path: str, status: int, cause: str) -> None:
    reply = empty.get(f"/api/v1/{path}")
    assert reply.status == status and cause in json.loads(reply.body)["error"]


def test_http_manners(empty: Server) -> None:
    page = empty.get("/leaderboard?utm_source=elsewhere")
    assert page.status == 200
    assert empty.get("/leaderboard", method="HEAD").body == b""
    assert empty.get("/leaderboard", method="POST").status == 405
    assert empty.get("/assets/../chirpgrid.db").status == 404
    assert "<b>" not in empty.get("/leaderboard?project=%3Cb%3E").text
    etag = empty.get("/assets/base.css").headers["ETag"]
    assert empty.get("/assets/base.css", {"If-None-Match": etag}).status == 304


def test_a_query_that_is_not_read_does_not_defeat_the_cache(empty: Server) -> None:
    """Metrics that are worked out anew differ, since they count the responses."""
    bodies = [empty.get(f"/metrics?try={attempt}").body for attempt in range(20)]
    assert len(set(bodies)) < len(bodies)


def test_forms_take_what_people_type(site: FilledSite) -> None:
    assert filled.OTHER_USER in site.server.get("/leaderboard?search=WWW+").text
    assert filled.OTHER_USER not in site.server.get("/leaderboard?search=script+").text
    assert site.server.get("/signals?min_drift_hz_per_s=%2B0.4+").status == 200


def test_each_visitor_has_a_share_of_requests(empty: Server) -> None:
    def status_for(addresses: str) -> int:
        return empty.get("/healthz", {"X-Forwarded-For": addresses}).status

    assert any(status_for(f"10.0.0.{i % 256}, 192.0.2.1") == 429 for i in range(3000))
    assert status_for("192.0.2.2") == 200


def test_new_pictures_are_rationed_and_old_ones_are_not(copy: Server) -> None:
    """A signal whose samples are gone is drawn anew each time."""
    first, second = (f"/api/v1/signals/{row['id']}" for row in copy.api("signals")["signals"][:2])
    visitor = {"X-Forwarded-For": "2001:db8::1"}
    picture = copy.get(f"{first}/waterfall.png", visitor)
    assert picture.body.startswith(b"\x89PNG")
    for samples in copy.folder.glob("data/samples/*/*"):
        samples.unlink()

    assert copy.api(second.removeprefix("/api/v1/") + "/plots")["why_missing"]
    refused = eventually(
        lambda: (reply := copy.get(f"{second}/plots", visitor)).status == 429 and reply
    )
    assert refused and "too many new pictures" in refused.text
    assert copy.get(f"{first}/waterfall.png", visitor).body == picture.body


@pytest.mark.parametrize(("slow", "flags"), [(600, ()), (4500, ("--http-behind-proxy",))])
def test_r23_slow_requests_hold_up_neither_visitors_nor_a_stop(
    programs: Path, tmp_path: Path, slow: int, flags: tuple[str, ...]
) -> None:
    """They are more than one address may have, and more than all may have."""
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    if most_files < slow + 500:
        pytest.skip("too few files may be open")
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with contextlib.ExitStack() as connections, Server(programs, tmp_path, *flags) as server:
        host, port = server.site_address.split(":")
        idle = []
        for _ in range(slow):
            idle.append(connections.enter_context(socket.create_connection((host, int(port)))))
            idle[-1].sendall(b"GET / HTTP/1.1\r\n")
        assert server.get("/healthz").text == "ok\n"
        # It was served by taking the oldest one's place, and not by outwaiting them all.
        idle[-1].sendall(b"Host: site\r\n\r\n")
        assert idle[-1].recv(12) == b"HTTP/1.1 200"


def test_the_operator_is_told_of_a_bad_address_or_description(empty: Server) -> None:
    taken = empty.attempt("--listen", "127.0.0.1:0", "--http", empty.site_address)
    assert taken.returncode == 1 and f"cannot listen on {empty.site_address}" in taken.stderr
    assert empty.attempt("--listen", "127.0.0.1:0", "--http", "8080").returncode == 2
    assert "1000 bytes" in empty.attempt("project", "describe", "seti-like", "x" * 1001).stderr
    assert "no project" in empty.attempt("project", "private", "absent").stderr
