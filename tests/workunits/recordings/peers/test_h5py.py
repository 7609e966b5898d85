"""HDF5 filterbanks as h5py writes them, with the bitshuffle filter's own code."""

from pathlib import Path
from typing import Any

import h5py
import hdf5plugin
import numpy as np
import pytest
from dumping import dump, run_reader

KEYS = {"fch1": 1500.0, "foff": -1e-6, "tsamp": 1.0, "tstart": 60000.0, "source_name": "A star"}
STORAGES = {
    "contiguous": {},
    "chunks": {"chunks": (2, 1, 999)},
    "growing": {"chunks": (1, 1, 4096), "maxshape": (None, 2, 20011)},
    "gzip": {"compression": "gzip", "shuffle": True, "fletcher32": True},
    "szip": {"compression": "szip"},
    "bitshuffle": {**hdf5plugin.Bitshuffle()},
    "bitshuffle rows": {"chunks": (1, 1, 20011), **hdf5plugin.Bitshuffle()},
    "bitshuffle blocks": {"chunks": (3, 2, 5001), **hdf5plugin.Bitshuffle(nelems=200)},
    "bitshuffle alone": {"chunks": (3, 1, 5001), **hdf5plugin.Bitshuffle(cname="none")},
    "bitshuffle checked": {"fletcher32": True, **hdf5plugin.Bitshuffle()},
}


def write(path: Path, dtype: str, storage: Any, keys: Any = KEYS, **file_options: Any) -> Any:
    """Gives the total powers, with rising frequency."""
    values = np.random.default_rng(1).uniform(1, 120, (5, 2, 20011)).astype(dtype)
    with h5py.File(path, "w", **file_options) as file:
        file.create_dataset("data", data=values, **storage).attrs.update(keys)
    return values.astype("f4").sum(axis=1)[:, ::-1].ravel()


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f4", "f8", "u1", "i1", "u2", ">i2", "u4", "i8"])
@pytest.mark.parametrize("storage", STORAGES)
def test_storage(tmp_path: Path, dtype: str, storage: str) -> None:
    powers = write(tmp_path / "a.h5", dtype, STORAGES[storage])
    np.testing.assert_array_equal(dump(tmp_path / "a.h5", "f4")[1], powers)


@pytest.mark.parametrize("options", [{"libver": ("v110", "v110")}, {"userblock_size": 1024}])
@pytest.mark.parametrize("storage", STORAGES)
def test_file_layout(tmp_path: Path, options: dict[str, Any], storage: str) -> None:
    powers = write(tmp_path / "a.h5", "f4", STORAGES[storage], **options)
    np.testing.assert_array_equal(dump(tmp_path / "a.h5", "f4")[1], powers)


@pytest.mark.parametrize("name", ["A star", b"A star", np.bytes_("A star"), ["A star"]])
@pytest.mark.parametrize("first_mhz", [1500, np.float32(1500), np.uint16(1500), [1500.0], "1500"])
def test_attributes(tmp_path: Path, name: Any, first_mhz: Any) -> None:
    write(tmp_path / "a.h5", "u1", {}, KEYS | {"source_name": name, "fch1": first_mhz})
    facts = dump(tmp_path / "a.h5", "f4")[0]
    assert (facts["source_name"], facts["low_hz"]) == ("A star", 1500e6 - 20010.5)


def test_filter_that_is_missing(tmp_path: Path) -> None:
    write(tmp_path / "a.h5", "f4", {"compression": "lzf"})
    assert b"lzf" in run_reader(tmp_path / "a.h5").stderr
