"""A real Ray cluster, in a network namespace that has nothing but loopback."""

import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
HOST = "127.0.0.2"  # Ray would swap 127.0.0.1 for the computer's outward address.
ADDRESS = f"{HOST}:6379"
# `ray start`, whose children look for no outward address. It refuses to join under that setting.
_RAY = """import os; from ray.scripts.scripts import main
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"; main()"""
_HOLD = """ip link set lo up && echo nameserver 127.0.0.1 > "$0" &&
mount --bind "$0" /etc/resolv.conf && echo && cat"""
_QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "none:",  # A head reports even that its statistics are off.
    "RAY_health_check_initial_delay_ms": "0",  # Miss a dead node soon. A slow one still has 10 s.
    "RAY_health_check_period_ms": "200",
    "RAY_prestart_worker_first_driver": "0",
}


class Network:
    """Starts processes in the namespace. Each node is a process group, and dies as one."""

    def __init__(self, holder, home):
        self._enter = ["nsenter", f"--target={holder}", "--user", "--net", "--mount"]
        self._enter += ["--preserve-credentials", f"--wd={home}"]
        self.home, self.processes = home, []
        # Without this file a head asks the cloud's metadata service where it is.
        (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        (home / ".ray").mkdir()
        (home / ".ray" / "auth_token").write_text(secrets.token_hex())

    def start(self, *words, path=(), env=None, **options):
        """Start Python, in a folder from which nothing can be imported."""
        kept = {key: value for key, value in os.environ.items() if not key.startswith("RAY_")}
        paths = os.pathsep.join(map(str, (*path, ROOT, ROOT / "test")))
        own = {"HOME": str(self.home), "RAY_TMPDIR": str(self.home), "PYTHONPATH": paths}
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        process = subprocess.Popen(
            [*self._enter, sys.executable, *map(str, words)],
            env=kept | own | (env or {}),
            text=True,
            start_new_session=True,
            **options,
        )
        self.processes.append(process)
        return process

    def run(self, *words, **options):
        """Run Python to its end."""
        process = self.start(*words, **options)
        out, said = process.communicate(timeout=600)
        return subprocess.CompletedProcess(words, process.returncode, out, said)

    def node(self, name, head=False, cpus=1, path=()):
        """Start a node, whose jobs find its name in $NODE, and return once it has joined."""
        words = ["--num-cpus", cpus, "--object-store-memory", 80_000_000, "--block"]
        words += ["--min-worker-port", 0, "--max-worker-port", 0, "--disable-usage-stats"]
        words += ["--head", "--include-dashboard=false"] if head else ["--address", ADDRESS]
        log = self.home / f"{name}.log"
        with log.open("w") as file:
            process = self.start(
                *("-u", "-c", _RAY, "start", "--node-ip-address", HOST, *words),
                path=path,
                env=_QUIET | {"NODE": name},
                stdout=file,
                stderr=file,
            )
        wait_for(lambda: "Ray runtime started" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        return process


def kill(process):
    """End a process that `Network` started, and its children, as a power cut would."""
    if process.returncode is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)


@contextmanager
def private_network():
    """Yield a `Network`, or skip the test where there can be none."""
    if not find_spec("ray"):
        pytest.skip("the extra `cluster` is not installed")
    if not all(map(shutil.which, ("unshare", "nsenter", "ip"))):
        pytest.skip("Ray is started only in a network namespace: install util-linux and iproute2")
    hold = ["unshare", "--map-root-user", "--net", "--mount", "sh", "-c", _HOLD]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (  # not under tmp_path, since a socket's path must be short
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home,
        subprocess.Popen([*hold, f"{home}/resolv.conf"], **pipes) as holder,
    ):
        if not holder.stdout.readline():
            pytest.skip("Ray is started only in a network namespace, and none can be made here")
        network = Network(holder.pid, Path(home))
        try:
            yield network
        finally:
            for process in reversed(network.processes):
                kill(process)
