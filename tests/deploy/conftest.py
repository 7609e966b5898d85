from collections.abc import Iterator
from pathlib import Path

import pytest
from hosts import Host, made_up_host


@pytest.fixture
def host(tmp_path: Path) -> Iterator[Host]:
    with made_up_host(tmp_path) as made:
        yield made
