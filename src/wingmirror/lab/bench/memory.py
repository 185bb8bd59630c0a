"""How much memory this process has."""

import os
import subprocess
from pathlib import Path


def resident_bytes() -> int | None:
    try:
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    except OSError:
        pass
    try:
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(os.getpid())])) * 1024
    except (OSError, ValueError, subprocess.CalledProcessError):
        return None
