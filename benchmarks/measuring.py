"""Run the installed command, and measure it."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

COMMAND = Path(sys.executable).with_name("codeaudit")
_MEGABYTE = 1_000_000


@dataclass
class Measurement:
    seconds: float
    cpu_seconds: float
    """Of all its processes. Other work on the machine hardly changes it."""
    main_megabytes: float
    worker_megabytes: float
    output: bytes

    def __str__(self):
        return (
            f"{self.seconds:.2f} s, {self.cpu_seconds:.2f} s of CPU, "
            f"{self.main_megabytes:.0f} MB main, {self.worker_megabytes:.0f} MB a worker"
        )


def measure(*arguments, cache):
    """Memory is each process's peak resident set, as Linux records it."""
    env = {**os.environ, "CODEAUDIT_CACHE_DIR": str(cache)}
    # An installed package has its bytecode.
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    peaks = {}
    with tempfile.TemporaryFile() as output:
        before, start = os.times(), time.perf_counter()
        process = psutil.Popen([COMMAND, *map(str, arguments)], stdout=output, env=env)
        looked = start
        while process.poll() is None:
            with suppress(psutil.Error, OSError, IndexError):
                peaks[process.pid] = _peak(process.pid)
                if time.perf_counter() - looked > 0.1:
                    looked = time.perf_counter()
                    peaks |= {child.pid: _peak(child.pid) for child in process.children()}
            time.sleep(0.005)
        seconds, after = time.perf_counter() - start, os.times()
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        output.seek(0)
        cpu = sum(after[2:4]) - sum(before[2:4])
        main = peaks.pop(process.pid, 0)
        return Measurement(seconds, cpu, main, max(peaks.values(), default=0), output.read())


def seconds_of(work):
    """Count the CPU time of this process, and of those that the work starts."""

    def spent():
        return time.process_time() + sum(os.times()[2:4])

    start = spent()
    work()
    return spent() - start


def _peak(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 / _MEGABYTE


def audit_report(tree, *options, cache):
    command = [COMMAND, "audit", tree, "--format=json", *options]
    env = {**os.environ, "CODEAUDIT_CACHE_DIR": str(cache)}
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, env=env, check=True).stdout)
