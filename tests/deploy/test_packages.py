"""The Debian packages and the tarball on a clean Debian 12, and a clone outside the checkout."""

import json
import os
import platform
import re
import shlex
import time
from collections.abc import Iterator
from pathlib import Path

import pytest
from guest import GUEST_PATIENCE_S, Guest, install_debian
from hosts import BIN, BUILD, ROOT, require, run, wait_for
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
    require("debootstrap", "mkfs.ext4", "qemu-system-x86_64", "systemctl")
    if os.geteuid() != 0 or platform.machine() != "x86_64":
        pytest.skip("the guest is installed by root, on x86-64")
    tree = Path(os.environ.get("CHIRPGRID_DEBIAN_TREE") or tmp_path_factory.mktemp("debian"))
    if not (tree / "initrd.img").exists():
        install_debian(tree)
    return tree


class Machine(Guest):
    def apt(self, words: str) -> None:
        self.shell(f"DEBIAN_FRONTEND=noninteractive apt-get -y --no-install-recommends {words}")

    def as_service(self, side: str, words: str) -> str:
        return self.shell(f"runuser -u chirpgrid-{side} -- gpu{side} {words}")

    def wait_for_units_done(self, count: int) -> None:
        def done() -> bool:
            # Asking takes seconds of the guest's only core, which the search needs.
            time.sleep(10)
            status = json.loads(self.as_service("server", "status --json"))
            return bool(status["projects"][0]["units"]["done"] == count)

        wait_for(done, f"{count} units", GUEST_PATIENCE_S)

    def main_pids(self) -> list[str]:
        return self.shell("systemctl show -P MainPID gpuclient gpuserver").split()


@pytest.fixture
def machine(debian: Path, tmp_path: Path) -> Iterator[Machine]:
    made = Machine(debian, tmp_path)
    make_units(made.tree / "srv/units", 1)
    yield made
    made.destroy()


def expect_workers_to_start(probe_output: str) -> None:
    workers = json.loads(probe_output)["workers"]
    assert [(row["program"], row["error"]) for row in workers] == [(w, None) for w in WORKERS]


def expect_a_pause_to_outlast_a_reboot(machine: Machine) -> None:
    machine.as_service("client", "pause")
    machine.reboot()
    assert json.loads(machine.as_service("client", "status --json"))["state"] == "paused"
    machine.as_service("client", "resume")


def expect_device_files_to_be_made(machine: Machine) -> None:
    """The stand-in for NVIDIA's helper can write to /dev only from outside the sandbox."""
    machine.shell(
        """mount -t tmpfs made-up /proc/driver
        mkdir -p /proc/driver/nvidia/gpus/0000:01:00.0
        printf 'Device Minor: \\t 3\\n' >/proc/driver/nvidia/gpus/0000:01:00.0/information
        printf '#!/bin/sh\\necho "$@" >>/dev/asked-for\\n' >/usr/bin/nvidia-modprobe
        chmod +x /usr/bin/nvidia-modprobe
        systemctl restart gpuclient"""
    )
    assert machine.shell("cat /dev/asked-for").splitlines() == ["-c 255", "-c 3", "-u -c 0"]


def test_lintian_has_no_complaint(debs: list[Path]) -> None:
    require("lintian")
    run("lintian", "--allow-root", "--fail-on", "error,warning", *debs)


def test_the_client_needs_nothing_from_nvidia(debs: list[Path]) -> None:
    (client,) = (deb for deb in debs if "client" in deb.name)
    assert not re.search("cuda|cufft|nvidia", run("dpkg-deb", "--field", client, "Depends"))
    assert not re.search("cuda|cufft", run("dpkg-deb", "--contents", client))


def test_services_work_and_keep_their_data(machine: Machine, debs: list[Path]) -> None:
    run("cp", *debs, machine.tree / "srv")
    make_debs(machine.tree / "srv/newer", "+1")
    make_units(machine.tree / "srv/more-units", 1, 2)
    machine.download_dependencies("/srv/*.deb")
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
    expect_device_files_to_be_made(machine)
    machine.shell("systemctl reload gpuclient")
    owners = machine.shell(f"ps -o user:20= -p {','.join(machine.main_pids())}").split()
    assert sorted(owners) == ["chirpgrid-client", "chirpgrid-server"]

    expect_a_pause_to_outlast_a_reboot(machine)
    pids = machine.main_pids()
    machine.apt("install /srv/newer/*.deb")
    assert not set(machine.main_pids()) & {"0", *pids}
    assert "Ada" in machine.shell("cat /etc/chirpgrid/gpuclient.toml")

    machine.apt("purge 'chirpgrid-*'")
    assert machine.main_pids() == ["0", "0"]
    machine.shell("test ! -e /usr/lib/chirpgrid")
    machine.apt("install /srv/newer/chirpgrid-client_*.deb /srv/newer/chirpgrid-server_*.deb")
    machine.shell("systemctl start gpuclient")
    machine.as_service("server", "add /srv/more-units")
    machine.wait_for_units_done(2)
    (account,) = json.loads(machine.as_service("server", "leaderboard --json"))
    assert (account["name"], account["units"]) == ("Ada", 2)


def test_the_tarball_needs_no_package(machine: Machine, tmp_path: Path) -> None:
    tarball = run(ROOT / "scripts/make-tarball.sh", BUILD, tmp_path).strip()
    run("tar", "--extract", "--file", tarball, "--strip-components=1", "-C", machine.tree / "opt")
    machine.boot()
    expect_workers_to_start(machine.shell("/opt/bin/gpuclient probe --json"))
    board = machine.shell("/opt/bin/chirpgrid-demo /srv/units").partition("Leaderboard")[2]
    assert "demo" in board


def test_the_engines_that_tests_need_are_installed_but_not_started(machine: Machine) -> None:
    run("cp", ROOT / "scripts/install-packages.sh", machine.tree / "srv")
    (machine.tree / "srv/packages.txt").write_text("ci nginx\n")
    machine.download_dependencies("nginx")
    machine.boot()
    machine.shell("/srv/install-packages.sh ci")
    shown = machine.shell("systemctl show --value -p ActiveState -p UnitFileState nginx")
    assert sorted(shown.split()) == ["disabled", "inactive"]


def test_a_clone_builds_and_searches(tmp_path: Path) -> None:
    """CHIRPGRID_CLONE_FLAGS holds flags for CMake, such as a compiler cache."""
    clone = tmp_path / "chirpgrid"
    run("git", "clone", "--quiet", ROOT.as_uri(), clone)
    if flags := os.environ.get("CHIRPGRID_CLONE_FLAGS"):
        run("cmake", "-S", clone, "-B", clone / "build", *shlex.split(flags))
    output = run(clone / "run", "demo", make_units(tmp_path / "units", 1), cwd=tmp_path)
    assert "demo" in output.partition("Leaderboard")[2]
