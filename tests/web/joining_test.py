"""What the pages tell a visitor to run."""

import html
import re
import shlex
from pathlib import Path

from filled_site import FilledSite
from site_server import Server, eventually


def commands_on(server: Server, path: str) -> list[list[str]]:
    """As a shell would split them."""
    marked_up = re.findall(r'<code id="[\w-]+">(.*?)</code>', server.get(path).text)
    return [shlex.split(html.unescape(re.sub("<.*?>", "", text))) for text in marked_up]


def test_a_teams_name_stays_one_word_in_a_shell(site: FilledSite, copy: Server) -> None:
    name = "O'Dish \\'; $(reboot) <b>"
    copy.command("rename-team", str(site.team_id), name)
    eventually(lambda: copy.api(f"teams/{site.team_id}")["standing"]["name"] == name)
    assert commands_on(copy, f"/teams/{site.team_id}") == [
        ["gpuclient", "account", "--set-team", name],
        ["gpuclient", "--team", name, "--server", copy.address],
    ]


def test_a_closed_server_shows_no_invitation(
    programs: Path, site: FilledSite, tmp_path: Path
) -> None:
    site.server.command("backup", tmp_path / "data")
    with Server(programs, tmp_path, "--invite-only") as server:
        server.command("admit", "--all", "--yes")
        invitation = re.findall(r"--invitation (\S+)", server.log.read_text())[0]
        home, team = server.get("/").text, server.get(f"/teams/{site.team_id}").text
        assert "Get the client" in home and "Ask this server" in home and "./run build" in home
        assert [words[0] for words in commands_on(server, f"/teams/{site.team_id}")] == [
            "gpuclient",
            "--team",
        ]
        for secret in (invitation, server.address):
            assert secret not in home + team
