"""Every feature by every route, on ten times the recordings and classes of `features`."""

from tests.benchmarks.bench_features import Library, measure


def run():
    yield from measure(Library(20_000, 200))
