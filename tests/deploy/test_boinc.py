"""chirpgrid-boinc under the real BOINC client, with the example app_info.xml and no server."""

import os
import re
import shutil
import time
from pathlib import Path

import pytest
from hosts import BIN, ROOT, Host, Program, require, run, wait_for
from project import FakeCards

DATA = Path(os.environ.get("CHIRPGRID_TEST_DATA", ROOT.parent / "shared/data"))
URL = "http://localhost/chirpgrid/"

# What a project's scheduler would have sent.
CLIENT_STATE = """<client_state>
<project>
<master_url>{url}</master_url>
<project_name>Test</project_name>
<dont_request_more_work/>
</project>
<file>
<name>unit</name>
<nbytes>{unit_bytes}</nbytes>
<status>1</status>
</file>
<file>
<name>output</name>
<max_nbytes>10000000</max_nbytes>
<upload_url>{url}upload</upload_url>
</file>
<workunit>
<name>task</name>
<app_name>chirpgrid</app_name>
<version_num>100</version_num>
<rsc_fpops_est>1e12</rsc_fpops_est>
<rsc_fpops_bound>1e18</rsc_fpops_bound>
<rsc_memory_bound>5e8</rsc_memory_bound>
<rsc_disk_bound>1e8</rsc_disk_bound>
<file_ref>
<file_name>unit</file_name>
<open_name>work_unit.sah</open_name>
</file_ref>
</workunit>
<result>
<name>task_0</name>
<state>2</state>
<platform>x86_64-pc-linux-gnu</platform>
<version_num>100</version_num>
<plan_class>{plan_class}</plan_class>
<wu_name>task</wu_name>
<report_deadline>4000000000</report_deadline>
<file_ref>
<file_name>output</file_name>
<open_name>result.sah</open_name>
</file_ref>
</result>
</client_state>
"""

# BOINC is told of one card, the second of the two that the made-up driver shows.
CONFIG = """<cc_config>
<options>
<coproc>
<type>FAKE</type>
<count>1</count>
<device_nums>1</device_nums>
</coproc>
</options>
</cc_config>
"""

PREFERENCES = """<global_preferences>
<run_on_batteries>1</run_on_batteries>
<run_if_user_active>1</run_if_user_active>
<run_gpu_if_user_active>1</run_gpu_if_user_active>
<suspend_cpu_usage>0</suspend_cpu_usage>
<disk_interval>1</disk_interval>
<disk_min_free_gb>0.01</disk_min_free_gb>
<disk_max_used_pct>100</disk_max_used_pct>
</global_preferences>
"""


class Boinc:
    def __init__(self, host: Host, unit: Path, plan_class: str) -> None:
        self.host = host
        self.folder = host.folder / "boinc"
        self.project = self.folder / "projects/localhost_chirpgrid"
        self.slot = self.folder / "slots/0"
        self.cards = FakeCards(self.project)
        self.cards.add_program("chirpgrid-boinc")
        shutil.copy(unit, self.project / "unit")
        app_info = (ROOT / "deploy/boinc/app_info.xml").read_text()
        files = {
            self.project / "app_info.xml": app_info.replace("NVIDIA", "FAKE"),
            self.folder / "cc_config.xml": CONFIG,
            self.folder / "global_prefs_override.xml": PREFERENCES,
            self.folder / "account_localhost_chirpgrid.xml": (
                f"<account>\n<master_url>{URL}</master_url>\n"
                "<authenticator>none</authenticator>\n</account>\n"
            ),
            self.folder / "client_state.xml": CLIENT_STATE.format(
                url=URL, unit_bytes=unit.stat().st_size, plan_class=plan_class
            ),
        }
        for path, text in files.items():
            path.write_text(text)

    def start(self) -> Program:
        flags = ("--no_gui_rpc", "--no_info_fetch", "--skip_cpu_benchmarks", "--exit_after_finish")
        return self.host.start("boinc", "--dir", self.folder, *flags)

    def stop_on_the_gpu(self) -> None:
        """The worker waits at a gate until BOINC has asked for a stop, and so does one range."""
        gate = self.project / "gate"
        worker = self.project / "gpuclient-cuda"
        wait = f"while [ $1 = --gpu ] && [ ! -e '{gate}' ]; do sleep 0.1; done"
        worker.write_text(worker.read_text().replace("\n", f"\n{wait}\n", 1))
        self.cards.script(1, "slow")
        client = self.start()
        log = self.slot / "stderr.txt"
        wait_for(lambda: log.exists() and "searching" in log.read_text(), "the task to begin")
        client.process.terminate()
        client.wait_for_log("Exiting")
        time.sleep(3)  # BOINC's library looks for messages once a second, and shows no sign of one.
        gate.touch()
        client.expect_success()
        assert not (self.project / "output").exists()

    def saved_progress(self) -> float:
        file = self.slot / "boinc_task_state.xml"
        found = re.search(r"<fraction_done>([\d.]+)<", file.read_text() if file.exists() else "")
        return float(found[1]) if found else 0

    def search_the_rest(self) -> str:
        """Returns what the application logged in all its runs."""
        self.start().expect_success()
        return (self.slot / "stderr.txt").read_text()

    def expect_result_of(self, unit: Path) -> None:
        expected = unit.with_suffix(".expected.sah")
        run(BIN / "compare_sah_for_tests", expected, self.project / "output")


def real_unit(name: str) -> Path:
    require("boinc", BIN / "chirpgrid-boinc")
    if not DATA.is_dir():
        pytest.skip("there is no test data")
    return DATA / "seti" / name


def first_pairs(log: str) -> list[int]:
    return [int(pair) for pair in re.findall(r"from pair (\d+)", log)]


def test_a_task_stops_and_resumes_on_its_gpu(host: Host) -> None:
    unit = real_unit("quick/all-five-types.wu")
    boinc = Boinc(host, unit, "gpu")
    boinc.stop_on_the_gpu()
    first, second = first_pairs(boinc.search_the_rest())
    assert first == 0 < second
    assert boinc.cards.events(0) == []
    assert boinc.cards.events(1) == ["start", "start", "resume"]
    boinc.expect_result_of(unit)


@pytest.mark.slow
def test_a_damaged_checkpoint_is_not_used(host: Host) -> None:
    unit = real_unit("quick/all-five-types.wu")
    boinc = Boinc(host, unit, "gpu")
    boinc.stop_on_the_gpu()
    content = (boinc.slot / "checkpoint").read_bytes()
    (boinc.slot / "checkpoint").write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
    assert first_pairs(boinc.search_the_rest()) == [0, 0]
    boinc.expect_result_of(unit)


@pytest.mark.slow
def test_a_task_stops_and_resumes_on_the_cpu(host: Host) -> None:
    unit = real_unit("short/PG1327.wu")
    boinc = Boinc(host, unit, "")
    client = boinc.start()
    wait_for(lambda: boinc.saved_progress() > 0, "BOINC to note a checkpoint and the progress")
    client.stop()
    log = boinc.search_the_rest()
    first, second = first_pairs(log)
    assert first == 0 < second
    assert log.count("(cpu)") == 2
    boinc.expect_result_of(unit)


def test_a_bad_unit_fails_with_its_reason(host: Host) -> None:
    require("boinc", BIN / "chirpgrid-boinc")
    boinc = Boinc(host, ROOT / "LICENSE", "")
    log = boinc.search_the_rest()
    assert "boinc_finish(1)" in log
    assert "localhost_chirpgrid/unit: " in log
