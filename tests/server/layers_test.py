"""The server's folders must not include one another in a circle."""

import graphlib
import re
from pathlib import Path

SERVER = Path(__file__).resolve().parents[2] / "server"
# The libraries from the lowest up. Each may include only those before it.
LAYERS = ["base", "store", "credit", "accounts", "scheduler", "validation", "management", "rpc"]


def included_folders() -> dict[str, set[str]]:
    graph: dict[str, set[str]] = {}
    for source in [*SERVER.glob("*/**/*.h"), *SERVER.glob("*/**/*.cc")]:
        folder = source.relative_to(SERVER).parts[0]
        included = set(re.findall(r'#include "server/(\w+)/', source.read_text()))
        graph.setdefault(folder, set()).update(included - {folder})
    return graph


def main() -> None:
    graph = included_folders()
    for place, folder in enumerate(LAYERS):
        higher = graph[folder] & set(LAYERS[place:])
        assert not higher, f"server/{folder} includes {sorted(higher)}, which lie above it"
    graphlib.TopologicalSorter(graph).prepare()


if __name__ == "__main__":
    main()
