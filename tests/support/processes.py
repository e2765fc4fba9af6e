"""Runs the command line in a child process."""

import subprocess
import sys
import time

TIMEOUT_SECONDS = 120


def start_cli_process(*arguments, **popen_options):
    command = [sys.executable, "-m", "gameopt", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **popen_options)


def wait_until(condition, process):
    """Poll `condition` until it is true. Fail if `process` exits or `TIMEOUT_SECONDS` elapse first."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.01)
