import os

from workbench.core.folders import trim


def test_trimming_takes_the_oldest_but_spares_kept_and_unfinished_files(tmp_path):
    for age, name in enumerate([".partial-1", "kept", "old", "new"]):
        (tmp_path / name).write_bytes(bytes(100))
        os.utime(tmp_path / name, (age, age))
    trim(tmp_path, 300, keep={tmp_path / "kept"})
    assert sorted(path.name for path in tmp_path.iterdir()) == [".partial-1", "kept", "new"]
