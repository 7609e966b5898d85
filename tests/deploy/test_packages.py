"""The Debian packages and the tarball on a clean Debian 12, and a clone outside the checkout."""

import json
import os
import re
import shlex
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest
from hosts import BIN, BUILD, ROOT, Program, Word, require, run, wait_for
from project import make_units

pytestmark = pytest.mark.slow

WORKERS = [worker.name for worker in sorted(BIN.glob("gpuclient-cuda*"))]


def make_debs(folder: Path, revision: str = "") -> list[Path]:
    require("dh", "patchelf")
    run(ROOT / "scripts/make-debs.sh", BUILD, folder, env={"DEB_REVISION": revision})
    return sorted(folder.glob("*.deb"))


@pytest.fixture(scope="module")
def debs(tmp_path_factory: pytest.TempPathFactory) -> list[Path]:
    return make_debs(tmp_path_factory.mktemp("debs"))


@pytest.fixture(scope="module")
def debian(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """CHIRPGRID_DEBIAN_TREE names a folder in which to keep it for the next run."""
    require("debootstrap", "systemd-nspawn")
    if os.geteuid() != 0:
        pytest.skip("only root can install Debian into a folder")
    tree = Path(os.environ.get("CHIRPGRID_DEBIAN_TREE") or tmp_path_factory.mktemp("debian"))
    if not (tree / "etc/debian_version").exists():
        mirrors = run("apt-get", "indextargets", "--format=$(REPO_URI)", "Codename: bookworm")
        command = ["debootstrap", "--variant=minbase", "--include=systemd-sysv", "bookworm"]
        subprocess.run([*command, str(tree), *mirrors.split()[:1]], check=True)
    return tree


class Machine:
    """A copy of the clean Debian."""

    def __init__(self, debian: Path, folder: Path) -> None:
        self.tree = folder / "tree"
        run("cp", "--archive", debian, self.tree)
        make_units(self.tree / "srv/units", 1)
        self.nspawn: list[Word] = ["systemd-nspawn", "--quiet", "--register=no", "--keep-unit"]
        self.nspawn += ["--directory", self.tree]
        self.booted: Program | None = None

    def before_boot(self, command: str) -> str:
        return run(*self.nspawn, "--private-network", "--pipe", "sh", "-ec", command)

    def fetch_dependencies(self, debs: list[Path]) -> None:
        """The only step with a network, which runs nothing of ours."""
        run("cp", *debs, self.tree / "srv")
        apt = "apt-get -qq --no-install-recommends"
        script = f"{apt} update && {apt} install --download-only /srv/*.deb"
        subprocess.run(["chroot", str(self.tree), "sh", "-ec", script], check=True)

    def boot(self) -> None:
        command = [*self.nspawn, "--private-network", "--boot"]
        self.booted = Program(command, self.tree.parent / "console.log", None)
        self.booted.wait_for_log("Reached target.*Multi-User")

    def shell(self, command: str) -> str:
        assert self.booted
        pid = self.booted.process.pid
        (init,) = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        enter = ("nsenter", "--all", "--target", init, "env", "-i", "PATH=/usr/sbin:/usr/bin")
        return run(*enter, "sh", "-ec", command)

    def apt(self, words: str) -> None:
        self.shell(f"DEBIAN_FRONTEND=noninteractive apt-get -y --no-install-recommends {words}")

    def as_service(self, side: str, words: str) -> str:
        return self.shell(f"runuser -u chirpgrid-{side} -- gpu{side} {words}")

    def wait_for_units_done(self, count: int) -> None:
        def done() -> bool:
            status = json.loads(self.as_service("server", "status --json"))
            return bool(status["projects"][0]["units"]["done"] == count)

        wait_for(done, f"{count} units")

    def main_pids(self) -> list[str]:
        return self.shell("systemctl show -P MainPID gpuclient gpuserver").split()


@pytest.fixture
def machine(debian: Path, tmp_path: Path) -> Iterator[Machine]:
    made = Machine(debian, tmp_path)
    yield made
    if made.booted:
        made.booted.stop()
    run("rm", "-rf", "--one-file-system", made.tree)


def expect_workers_to_start(probe_output: str) -> None:
    workers = json.loads(probe_output)["workers"]
    assert [(row["program"], row["error"]) for row in workers] == [(w, None) for w in WORKERS]


def test_lintian_has_no_complaint(debs: list[Path]) -> None:
    require("lintian")
    run("lintian", "--allow-root", "--fail-on", "error,warning", *debs)


def test_the_client_needs_nothing_from_nvidia(debs: list[Path]) -> None:
    (client,) = (deb for deb in debs if "client" in deb.name)
    assert not re.search("cuda|cufft|nvidia", run("dpkg-deb", "--field", client, "Depends"))
    assert not re.search("cuda|cufft", run("dpkg-deb", "--contents", client))


def test_services_work_and_keep_their_data(machine: Machine, debs: list[Path]) -> None:
    machine.fetch_dependencies(debs)
    machine.boot()
    machine.apt("install /srv/*.deb")
    units = "gpuclient.service gpuserver.service"
    assert machine.shell(f"systemd-analyze verify --man=no {units} 2>&1") == ""
    assert machine.main_pids()[0] == "0"
    machine.shell("""echo 'name = "Ada"' >>/etc/chirpgrid/gpuclient.toml""")
    machine.shell("systemctl enable --now gpuclient")
    machine.as_service("server", "add /srv/units")
    machine.wait_for_units_done(1)
    expect_workers_to_start(machine.as_service("client", "probe --json"))
    assert "Ada" in machine.as_service("client", "status")
    machine.shell("systemctl reload gpuclient")
    pids = machine.main_pids()
    owners = machine.shell(f"ps -o user:20= -p {','.join(pids)}").split()
    assert sorted(owners) == ["chirpgrid-client", "chirpgrid-server"]

    make_debs(machine.tree / "srv/newer", "+1")
    machine.apt("install /srv/newer/*.deb")
    assert not set(machine.main_pids()) & {"0", *pids}
    assert "Ada" in machine.shell("cat /etc/chirpgrid/gpuclient.toml")

    machine.apt("purge 'chirpgrid-*'")
    assert machine.main_pids() == ["0", "0"]
    assert not (machine.tree / "usr/lib/chirpgrid").exists()
    machine.apt("install /srv/newer/chirpgrid-client_*.deb /srv/newer/chirpgrid-server_*.deb")
    machine.shell("systemctl start gpuclient")
    make_units(machine.tree / "srv/units", 2)
    machine.as_service("server", "add /srv/units")
    machine.wait_for_units_done(2)
    (account,) = json.loads(machine.as_service("server", "leaderboard --json"))
    assert (account["name"], account["units"]) == ("Ada", 2)


def test_the_tarball_needs_no_package(machine: Machine, tmp_path: Path) -> None:
    tarball = run(ROOT / "scripts/make-tarball.sh", BUILD, tmp_path).strip()
    run("tar", "--extract", "--file", tarball, "--strip-components=1", "-C", machine.tree / "opt")
    expect_workers_to_start(machine.before_boot("/opt/bin/gpuclient probe --json"))
    board = machine.before_boot("/opt/bin/chirpgrid-demo /srv/units").partition("Leaderboard")[2]
    assert "demo" in board


def test_a_clone_builds_and_searches(tmp_path: Path) -> None:
    """CHIRPGRID_CLONE_FLAGS holds flags for CMake, such as a compiler cache."""
    clone = tmp_path / "chirpgrid"
    run("git", "clone", "--quiet", ROOT.as_uri(), clone)
    if flags := os.environ.get("CHIRPGRID_CLONE_FLAGS"):
        run("cmake", "-S", clone, "-B", clone / "build", *shlex.split(flags))
    output = run(clone / "run", "demo", make_units(tmp_path / "units", 1), cwd=tmp_path)
    assert "demo" in output.partition("Leaderboard")[2]
