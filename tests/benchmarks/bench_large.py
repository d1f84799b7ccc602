"""Every feature by every route, on a large library and on one ten times as large. Takes hours."""

from tests.benchmarks.bench_features import Library, measure


def run():
    yield from measure(Library(2000, 20))
    yield from measure(Library(20_000, 200))
