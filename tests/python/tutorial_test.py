"""Both tutorials, run from their own text."""

import os
import re
import socket
import subprocess
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient

DOCS = Path(__file__).resolve().parents[2] / "docs"
NOTE = "Drifts faster than the Earth would make it"


def free_addresses(count: int) -> list[str]:
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    addresses = [f"127.0.0.1:{one.getsockname()[1]}" for one in sockets]
    for one in sockets:
        one.close()
    return addresses


def test_the_command_line_tutorial_ends_with_a_labelled_report(tmp_path: Path) -> None:
    # The last section needs a second machine.
    text, _ = (DOCS / "tutorial.md").read_text().split("## Share the work")
    script = "trap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n" + "".join(
        f"python <<'END'\n{block}END\n" if language == "python" else block
        for language, block in re.findall(r"^```(python|sh)\n(.*?)^```", text, re.M | re.S)
    )
    server, site = free_addresses(2)
    printed = subprocess.check_output(
        ["bash", "-euo", "pipefail", "-c", script.replace("127.0.0.1:8080", site)],
        cwd=tmp_path,
        env=os.environ | {"CHIRPGRID_LISTEN": server, "CHIRPGRID_SERVER": server},
        text=True,
    )
    assert (
        "No signals" in printed and "data:image/png" in (tmp_path / "first-look.html").read_text()
    )
    [found] = pd.read_csv(tmp_path / "candidates.csv").itertuples()
    assert found.frequency_hz + 2.5 * found.time_s == pytest.approx(1420e6 + 1200, abs=0.5)
    assert found.note == NOTE and abs(found.earth_drift_hz_per_s) < 0.2
    assert NOTE in (tmp_path / "candidate.html").read_text()


def test_the_notebook_ends_with_a_labelled_report(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.delenv("MPLBACKEND")  # The notebook has its own.
    notebook = nbformat.read(DOCS / "tutorial.ipynb", as_version=4)
    nbformat.validate(notebook)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs or cell.execution_count for cell in cells)

    NotebookClient(notebook, timeout=None).execute(cwd=str(tmp_path))
    outputs = [output for cell in cells for output in cell.outputs]
    said = "".join(output.get("text", "") for output in outputs)
    assert "Searching: 100%" in said and "Warning" not in said
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 1
    assert NOTE in (tmp_path / "candidate.html").read_text()
