"""The pages say what their lists of signals may lack."""

import random
from pathlib import Path

from filled_site import run_client
from site_server import Server, eventually


def noise_bytes() -> bytes:
    rng = random.Random(1)
    return bytes(round(rng.gauss(0, 9)) % 256 for _ in range(1 << 14))


def test_s21_the_list_of_signals_says_what_is_unsearched(programs: Path, tmp_path: Path) -> None:
    noise = tmp_path / "noise_100MHz_4096sps.cs8"
    noise.write_bytes(noise_bytes())
    with Server(programs, tmp_path) as server:
        server.command("add", noise)
        server.command("project", "public", "seti-like")
        assert "0 of 2 units searched" in server.get("/signals").text
        assert "0 of 2 units searched" in server.get("/signals?recording_id=1").text

        server.command("add", noise, "--project", "secret")
        assert "units searched" not in server.get("/signals?recording_id=2").text
        assert "0 of 2 units searched" in server.get("/signals?type=spike").text


def test_s21_a_project_with_gaps_is_not_called_all_searched(programs: Path, tmp_path: Path) -> None:
    half = tmp_path / "<b>half_100MHz_4096sps.cs8"
    half.write_bytes(noise_bytes() + bytes(1 << 16))
    with Server(programs, tmp_path) as server:
        server.command("add", half, "--longest-fft", "0.125", "--searches", "spikes")
        server.command("project", "public", "seti-like")
        run_client(server, programs / "gpuclient", tmp_path / "client", "--device", "cpu")
        eventually(lambda: "Done, with gaps" in server.get("/").text)
        page = server.get("/signals").text
        assert "is silent, or in stretches too short to search" in page
        assert "unconfirmed" in page
        assert "<b>half" not in page

        credit = server.api("leaderboard")["rows"][0]["credit"]
        server.command("project", "remove", "seti-like")
        eventually(lambda: "may lack" not in server.get("/signals").text)
        for path in ("/", "/status", "/leaderboard", "/users/1", "/hosts/1", "/metrics"):
            assert server.get(path).status == 200, path
        assert server.api("leaderboard")["rows"][0]["credit"] == credit
