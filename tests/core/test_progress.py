from workbench.core.progress import Progress


def test_batches_cover_the_items_and_the_handle_in_proportion():
    batches = Progress(start=0.5).batches("abcd", 3)
    assert [(batch, step.start, step.stop) for batch, step in batches] == [
        ("abc", 0.5, 0.875),
        ("d", 0.875, 1),
    ]


def test_shares_are_equal():
    assert [(item, step.stop) for item, step in Progress().shares("ab")] == [("a", 0.5), ("b", 1)]


def test_a_stream_reports_by_length():
    seen = []
    progress = Progress(lambda fraction, _: seen.append(fraction))
    assert list(progress.stream(["a", "bc", "d"], 4)) == ["a", "bc", "d"]
    assert seen == [0, 0.25, 0.75]
