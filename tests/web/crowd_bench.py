"""What the site costs with many accounts, and what a crowd of visitors costs the scheduler.

usage: /usr/bin/python3 tests/web/crowd_bench.py build/bin [ACCOUNTS]
"""

import gzip
import http.client
import multiprocessing
import os
import random
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import protocol
from site_server import Server

VISITORS = 32
ROUND_S = 4
PAGES = ["/", "/leaderboard", "/users/1", "/teams/1", "/hosts/1", "/status", "/signals"]
SIGNAL_QUERIES = ["sort=frequency", "sort=drift&type=pulse", "unflagged=true", "min_power=1e4"]


def make_crowd(programs: Path, folder: Path, accounts: int, results: int) -> None:
    subprocess.run([programs / "chirpgrid-planted", "write", folder / "units"], check=True)
    add = [str(programs / "gpuserver"), "add", str(folder / "units/tracking.unit")]
    subprocess.run([*add, "--data-dir", folder / "data"], check=True, capture_output=True)
    with closing(sqlite3.connect(folder / "data/chirpgrid.db")) as db:
        db.execute(
            "CREATE TEMP TABLE size AS SELECT ? AS accounts, ? AS results", (accounts, results)
        )
        script = Path(__file__).with_name("crowd.sql").read_text()
        db.executescript(f"PRAGMA cache_size=-500000; BEGIN; {script} COMMIT")


def cpu_seconds(server: Server) -> float:
    threads = Path(f"/proc/{server.process.pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def wait_until_settled(server: Server) -> None:
    """It first loads its rankings, and sums the made-up ledger by the hour and the day."""
    server.get("/leaderboard")
    behind = "SELECT (SELECT max(id) FROM ledger) - ledger_id FROM history_mark"
    with closing(sqlite3.connect(server.folder / "data/chirpgrid.db")) as db:
        while db.execute(behind).fetchone()[0] > 0:
            time.sleep(1)


def time_request(server: Server, path: str) -> tuple[bytes, str]:
    start_s, start_cpu_s = time.monotonic(), cpu_seconds(server)
    reply = server.get(path)
    assert reply.status == 200, (path, reply.status)
    wall_ms, cpu_ms = 1e3 * (time.monotonic() - start_s), 1e3 * (cpu_seconds(server) - start_cpu_s)
    return reply.body, f"{wall_ms:.0f} ms ({cpu_ms:.0f} ms of CPU)"


def time_pages(server: Server) -> None:
    for path in [*PAGES, "/metrics"]:
        print(f"{path}: {time_request(server, path + '?uncached')[1]}")
    for query in SIGNAL_QUERIES:
        print(f"/signals?{query}: {time_request(server, f'/signals?{query}')[1]}")
    users, taken = time_request(server, "/stats/user.gz")
    count = gzip.decompress(users).count(b"\n<user>\n")
    print(f"statistics files: {taken}; user.gz has {count} users in {len(users) >> 20} MiB")


def visit_for_ever(site_address: str, accounts: int) -> None:
    connection = http.client.HTTPConnection(site_address)
    while True:
        number = random.randint(1, accounts)
        path = random.choice([f"/users/{number}", f"/leaderboard?around_id={number}", *PAGES])
        connection.request("GET", path + ("&" if "?" in path else "?") + f"try={number}")
        connection.getresponse().read()


def time_scheduler(host: protocol.FaultyHost) -> list[float]:
    taken_ms = []
    end_s = time.monotonic() + ROUND_S
    while (start_s := time.monotonic()) < end_s:
        host.sync()
        taken_ms.append(1e3 * (time.monotonic() - start_s))
    return taken_ms


def compare_scheduler(server: Server, accounts: int) -> None:
    host = protocol.FaultyHost(server.address, "model", "driver")
    taken_ms: dict[int, list[float]] = {0: [], VISITORS: []}
    for crowd in (0, VISITORS) * 3:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            pool.apply_async(visit_together, (server.site_address, accounts, crowd))
            time.sleep(1)
            taken_ms[crowd] += time_scheduler(host)
        server.get("/?drained")
    for crowd, times in taken_ms.items():
        cuts = statistics.quantiles(times, n=100)
        print(f"Sync beside {crowd} visitors: median {cuts[49]:.2f} ms, p99 {cuts[98]:.2f} ms")
    print(*(line for line in server.get("/metrics").text.splitlines() if "xx" in line), sep="\n")


def visit_together(site_address: str, accounts: int, visitors: int) -> None:
    with ThreadPoolExecutor(VISITORS) as threads:
        for _ in range(visitors):
            threads.submit(visit_for_ever, site_address, accounts)


def main(programs: Path, accounts: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        protocol.generate(folder)
        make_crowd(programs, folder, accounts, accounts * 5 // 4)
        with Server(programs, folder) as server:
            print(f"{accounts} accounts, load average {os.getloadavg()[0]:.1f}")
            wait_until_settled(server)
            time_pages(server)
            compare_scheduler(server, accounts)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if len(sys.argv) > 2 else 1_000_000)
