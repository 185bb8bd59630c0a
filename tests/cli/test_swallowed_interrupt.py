"""A signal stops a command even if it comes where Python can raise nothing."""

import subprocess
import sys

SCRIPT = """
import signal, time
from wingmirror.cli.signals import interrupt_on_signals

class Swallower:
    def __del__(self):
        signal.raise_signal(signal.SIGTERM)

interrupt_on_signals()
try:
    Swallower()
    for _ in range(500):
        time.sleep(0.01)
except KeyboardInterrupt:
    print("stopped")
"""


def test_an_interrupt_that_is_swallowed_is_raised_again():
    run = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, check=True)
    assert (run.stdout, run.stderr) == ("stopped\n", "")
