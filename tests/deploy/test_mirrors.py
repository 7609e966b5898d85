"""Samples through real nginx, set up by the example in deploy/nginx."""

import shutil
import subprocess
from pathlib import Path

import pytest
from hosts import BIN, ROOT, Host, require
from project import Project

# It counts as public, and here it is one more address of the test's own namespace.
PUBLIC = "192.0.2.1"


class Mirror:
    def __init__(self, project: Project, port: int, extra: str = "") -> None:
        self.root = project.host.folder / f"mirror-{port}"
        self.url = f"http://{PUBLIC}:{port}/samples"
        shutil.copytree(project.data, self.root)
        site = (ROOT / "deploy/nginx/mirror.conf").read_text()
        site = site.replace("listen 80;", f"listen {port}; {extra}")
        site = site.replace("/var/lib/chirpgrid-server", str(self.root))
        kinds = ("client_body", "fastcgi", "proxy", "scgi", "uwsgi")
        scratch = " ".join(f"{kind}_temp_path {self.root}/scratch;" for kind in kinds)
        (self.root / "nginx.conf").write_text(
            f"""daemon off; master_process off; pid {self.root}/pid; events {{}}
            http {{
              log_format seen '$status $request_length $request';
              access_log {self.root}/access.log seen; {scratch} {site}
            }}"""
        )
        self.nginx = project.host.start("nginx", "-e", "stderr", "-c", self.root / "nginx.conf")
        project.host.wait_for_port(port)

    def files(self) -> list[Path]:
        return sorted(self.root.glob("samples/*/*"))

    def requests(self) -> list[list[str]]:
        """Status, bytes, method, path and protocol of each. This stops the mirror."""
        self.nginx.stop()
        return [line.split() for line in (self.root / "access.log").read_text().splitlines()]

    def statuses(self) -> list[str]:
        return [request[0] for request in self.requests()]


@pytest.fixture
def project(host: Host) -> Project:
    require("nginx")
    host.run("ip", "address", "add", PUBLIC, "dev", "lo")
    made = Project(host)
    made.add_units(6)
    return made


def test_mirrors_share_the_samples_and_are_told_no_secret(project: Project) -> None:
    mirrors = [Mirror(project, port) for port in (8001, 8002)]
    project.serve("--mirror", ",".join(mirror.url for mirror in mirrors))
    project.search_all()

    version = project.host.run(BIN / "gpuclient", "--version").split()[1]
    headers = f"Host: {PUBLIC}:8001\r\nUser-Agent: gpuclient/{version}\r\nAccept: */*\r\n\r\n"
    first, second = (mirror.requests() for mirror in mirrors)
    assert first and second and len(first + second) == 6
    for status, size, *request_line in first + second:
        assert status == "200"
        assert int(size) == len(" ".join(request_line) + "\r\n" + headers)


def test_what_a_mirror_gave_is_not_fetched_from_the_server_too(project: Project) -> None:
    server = project.serve("--mirror", Mirror(project, 8001).url)
    shutil.rmtree(project.data / "samples")
    client = project.start_client()
    # Only the check of a result misses the files.
    server.wait_for_log("missing or damaged")
    assert "goes back to the server" not in client.log()


def test_the_server_has_what_a_stale_mirror_lacks(project: Project) -> None:
    mirror = Mirror(project, 8001)
    project.add_units(2)
    project.serve("--mirror", mirror.url)
    project.search_all()
    assert sorted(mirror.statuses()) == ["200"] * 6 + ["404"] * 2


def test_a_damaged_mirror_does_no_harm_and_is_left_alone(project: Project) -> None:
    changed, cut, endless = (Mirror(project, port) for port in (8001, 8002, 8003))
    for file in changed.files():
        content = file.read_bytes()
        file.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
    for mirror, size in ((cut, 100), (endless, 1 << 40)):
        for file in mirror.files():
            with file.open("r+b") as opened:
                opened.truncate(size)
    absent = f"http://{PUBLIC}:8004/samples"
    project.serve("--mirror", ",".join([changed.url, cut.url, endless.url, absent]))
    log = project.search_all().log()

    assert log.count("keeps failing") == 4
    assert log.count("its copy is damaged") == 2
    assert "its copy is too long" in log
    assert len(changed.requests()) == 3
    assert [host["rejected"] for host in project.ask("hosts")] == [0]


@pytest.mark.parametrize(("choice", "served"), [("public", 0), ("none", 0), ("any", 6)])
def test_a_local_address_needs_the_owners_consent(
    project: Project, choice: str, served: int
) -> None:
    local = Mirror(project, 8001)
    redirecting = Mirror(project, 8002, "return 302 http://127.0.0.1:8001$request_uri;")
    project.serve("--mirror", f"{redirecting.url},http://127.0.0.1:8001/samples")
    project.search_all(*([] if choice == "public" else ["--mirrors", choice]))
    assert local.statuses() == ["200"] * served
    assert set(redirecting.statuses()) == (set() if choice == "none" else {"302"})


def test_a_redirect_cannot_lead_to_a_local_file(project: Project) -> None:
    mirror = Mirror(project, 8001, f"return 302 file://{project.data}$request_uri;")
    project.serve("--mirror", mirror.url)
    assert "Unsupported protocol" in project.search_all("--mirrors", "any").log()


def test_the_example_serves_nothing_but_samples(project: Project) -> None:
    mirror = Mirror(project, 8001)
    assert (mirror.root / "chirpgrid.db").exists()
    for path in ("chirpgrid.db", "samples/", "samples/../chirpgrid.db"):
        assert project.host.http_status(8001, "/" + path) == 404


@pytest.mark.parametrize(
    "url",
    ["file:///samples", "localhost/samples", "http://", "http://a:b@localhost/", "http://a/?b"],
)
def test_the_server_refuses_a_wrong_url(host: Host, url: str) -> None:
    command = [*host.enter, BIN / "gpuserver", "--data-dir", host.folder, "--mirror", url]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=60)
    assert done.returncode == 2
    assert f'"{url}" is not' in done.stderr
