"""Fails if a file of the client's, other than those listed, includes a header of the system's."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FOLDERS = ("client", "common", "gpu", "pages", "workunits")
SYSTEM_HEADER = re.compile(
    r"#include <((arpa|linux|net|netinet|sys|systemd)/.*|(dirent|dlfcn|endian|fcntl|grp|ifaddrs"
    r"|malloc|netdb|poll|pthread|pwd|sched|spawn|strings|termios|unistd)\.h)>"
)
# A port to another system starts from these. Each stands for its .h and its .cc.
ALLOWED = {
    "common/environment",
    "common/files",
    "common/huge_pages",
    "common/net/listening_socket",
    "common/open_file",
    "common/os_linux",
    "client/net/ip_network",
    "client/net/mirrors",
    "client/service/control_socket",
    "client/service/service",
    "gpu/probe/doctor",
    "gpu/probe/probe_main",
    "gpu/probe/system_facts",
    "gpu/shared_library",
    "gpu/worker/channel",
    "gpu/worker/process",
    "gpu/worker/serve",
    "gpu/worker/worker",
    "workunits/recordings/bytes",
    "workunits/split/scratch_file",
}


def main() -> int:
    faults = [
        f"{source.relative_to(ROOT)} includes {match[1]}: call through common/os.h instead"
        for folder in FOLDERS
        for source in sorted((ROOT / folder).rglob("*"))
        if source.suffix in {".cc", ".cu", ".cuh", ".h"}
        and str(source.relative_to(ROOT).with_suffix("")) not in ALLOWED
        for match in SYSTEM_HEADER.finditer(source.read_text())
    ]
    print("\n".join(faults))
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
