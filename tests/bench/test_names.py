from wingmirror.bench import BENCHMARKS, LONG, benchmark


def test_each_benchmark_is_in_the_module_of_its_name():
    modules = [benchmark(name).__module__.rstrip("_") for name in BENCHMARKS]
    assert modules == [f"wingmirror.bench.{name}" for name in BENCHMARKS]
    assert LONG.issubset(BENCHMARKS)
