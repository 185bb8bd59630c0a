"""`python -m fuzz TARGET`: runs one target under atheris, with caps on its memory and time."""

import argparse
import gc
import os
import resource
import signal
import sys
import time
import traceback
from importlib import import_module
from pathlib import Path
from random import Random
from types import FunctionType, ModuleType

import atheris
from atheris.instrument_bytecode import patch_code

import wingmirror
from fuzz import TARGETS, trees
from fuzz.strictness import strictly
from wingmirror.engine.kernels import load_kernels

# CPU seconds for one input. Instrumented code is several times slower than the real thing.
SLOWEST_INPUT = 30.0


class TooSlow(BaseException):
    """An input took too long. The code under test cannot catch this as an `Exception`."""


class Campaign:
    """A run that goes on past a finding, and keeps one input for each line that raised."""

    def __init__(self, target: ModuleType, folder: Path, seconds: float) -> None:
        self._target, self._folder = target, folder
        self._ends_at = time.perf_counter() + seconds
        self._began = self._collected_at = time.process_time()
        self._runs = 0
        self._findings: set[str] = set()

    def run(self, data: bytes) -> None:
        self._runs += 1
        signal.setitimer(signal.ITIMER_PROF, SLOWEST_INPUT)
        try:
            with strictly():
                self._target.run(data)
        except KeyboardInterrupt:
            self._finish()
        except BaseException as error:  # A panic in Rapier is no `Exception` either.
            self._keep(error, data)
        signal.setitimer(signal.ITIMER_PROF, 0)
        if time.process_time() - self._collected_at > 1:
            # The collector cannot see how much of Rapier's memory a dead world holds.
            gc.collect()
            self._collected_at = time.process_time()
        if time.perf_counter() >= self._ends_at:
            self._finish()

    def _keep(self, error: BaseException, data: bytes) -> None:
        frames = traceback.extract_tb(error.__traceback__)
        ours = [f for f in frames if "wingmirror" in Path(f.filename).parts[-4:]] or frames
        name = f"{type(error).__name__}-{Path(ours[-1].filename).stem}-{ours[-1].lineno}"
        if name not in self._findings:
            self._findings.add(name)
            (self._folder / name).write_bytes(data)
            print(f"FINDING {self._folder / name}", file=sys.stderr)
            traceback.print_exception(error)

    def _finish(self) -> None:
        peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        print(
            f"{self._runs} inputs in {time.process_time() - self._began:.0f} s of CPU, "
            f"{peak_mb} MB at most, {len(self._findings)} findings",
            flush=True,
        )
        os._exit(bool(self._findings))  # libFuzzer's loop never returns.


def _too_slow(*_: object) -> None:
    raise TooSlow


def _mutate(data: bytes, _room: int, seed: int) -> bytes:
    return trees.mutate(data, Random(seed), lambda part: atheris.Mutate(part, len(part) + 64))


def _splice(first: bytes, second: bytes, _room: int, seed: int) -> bytes:
    return trees.splice(first, second, Random(seed))


def _instrument() -> None:
    """Trace the branches of every function of ours that has been imported."""
    package = wingmirror.__path__[0] + os.sep
    for each in gc.get_objects():
        if type(each) is FunctionType and each.__code__.co_filename.startswith(package):
            # No comparisons: atheris 3.0 leaks the result of each that it traces, and with NumPy
            # those are whole arrays.
            each.__code__ = patch_code(each.__code__, trace_dataflow=False)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m fuzz", description=__doc__)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("inputs", nargs="*", type=Path, help="run only these saved inputs")
    parser.add_argument("--seconds", type=float, default=600, help="how long to run (600)")
    parser.add_argument("--memory-mb", type=int, default=1024, help="the cap (1024)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--folder", type=Path, default=Path("build/fuzz"), help="for its files")
    options = parser.parse_args()

    # libFuzzer only samples the resident size, so the system enforces the cap as well.
    resource.setrlimit(resource.RLIMIT_DATA, (options.memory_mb << 20,) * 2)
    if options.inputs:
        for path in options.inputs:
            with strictly():
                import_module(f"fuzz.{options.target}").run(path.read_bytes())
        return

    target = import_module(f"fuzz.{options.target}")
    seeds = target.seeds()
    # Instrumented kernels would not be those in the cache.
    load_kernels(wait=True)
    _instrument()
    folder = options.folder / options.target
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (folder / "corpus" / f"seed-{number}").write_bytes(seed)
    gc.freeze()
    signal.signal(signal.SIGPROF, _too_slow)
    flags = {
        "seed": options.seed,
        "max_len": trees.MAX_INPUT_BYTES,
        "len_control": 0,
        "rss_limit_mb": options.memory_mb,
        "artifact_prefix": f"{folder}/",
    }
    atheris.Setup(
        ["fuzz", str(folder / "corpus"), *(f"-{name}={value}" for name, value in flags.items())],
        Campaign(target, folder, options.seconds).run,
        custom_mutator=_mutate,
        custom_crossover=_splice,
    )
    atheris.Fuzz()


main()
