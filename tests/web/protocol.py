"""A client of the gRPC services, generated from proto/ and nothing else."""

import importlib
import secrets
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import grpc
from site_server import eventually

PROTO_FOLDER = Path(__file__).parents[2] / "proto"


def generate(folder: Path) -> None:
    plugin = f"--plugin=protoc-gen-grpc={shutil.which('grpc_python_plugin')}"
    outputs = [f"--python_out={folder}", f"--grpc_out={folder}"]
    protos = map(str, PROTO_FOLDER.glob("**/*.proto"))
    subprocess.run(["protoc", f"-I{PROTO_FOLDER}", plugin, *outputs, *protos], check=True)
    sys.path.append(str(folder))


def messages(name: str) -> Any:
    return importlib.import_module(f"chirpgrid.v1.{name}_pb2")


def stub(service: str, address: str) -> Any:
    channel = grpc.insecure_channel(address, options=[("grpc.enable_http_proxy", 0)])
    services = importlib.import_module("chirpgrid.v1.service_pb2_grpc")
    return getattr(services, f"{service}Stub")(channel)


def bearer(secret: str) -> list[tuple[str, str]]:
    return [("authorization", f"Bearer {secret}")]


def manage_account(address: str, key: str, **changes: Any) -> None:
    request = messages("accounts").ManageAccountRequest(**changes)
    stub("Accounts", address).ManageAccount(request, metadata=bearer(key))


class FaultyHost:
    """It takes units, and searches none."""

    def __init__(self, address: str, model: str, driver: str, **account: str) -> None:
        request = messages("accounts").RegisterRequest(
            protocol_version=1,
            request_secret=secrets.token_bytes(32),
            host={"name": "private-host-name"},
            **account,
        )
        registered = stub("Accounts", address).Register(request)
        self.id: int = registered.host_id
        self.user_id: int = registered.account.id
        self._metadata = bearer(registered.host_token)
        self._work = stub("Work", address)
        self._device = {"uuid": "GPU-private", "kind": "CUDA", "model": model, "driver": driver}

    def sync(self, wanted_units: int = 0, **more: Any) -> Any:
        request = messages("work").SyncRequest(
            protocol_version=1,
            session=1,
            analyses=["narrowband/1"],
            devices=[{"device": self._device, "wanted_units": wanted_units}],
            **more,
        )
        return self._work.Sync(request, metadata=self._metadata)

    def lease(self, project: str) -> int:
        return int(eventually(lambda: list(self.sync(1, projects=[project]).leases))[0].id)

    def crash_on(self, lease: int) -> None:
        self.sync(returned=[{"lease_id": lease, "cause": "DEVICE_ERROR", "message": "/home/me"}])

    def report_nonsense(self, lease: int) -> str:
        """Returns the reason for its rejection."""
        report = messages("work").ReportRequest(lease_id=lease, result=b"\xff", device=self._device)
        self._work.Report(report, metadata=self._metadata)
        return str(eventually(lambda: self.sync(awaited_verdicts=[lease]).verdicts[0].reason))
