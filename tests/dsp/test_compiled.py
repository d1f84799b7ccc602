import runpy

import numpy as np

from workbench.dsp.meters.compiled import compiled


def test_loops_run_where_no_cache_can_be_written(tmp_path, monkeypatch):
    (tmp_path / "__pycache__").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "__pycache__"))
    (tmp_path / "loop.py").write_text("def double(values):\n    values[0] *= 2\n")
    values = np.ones(1)
    compiled(runpy.run_path(str(tmp_path / "loop.py"))["double"])(values)
    assert values[0] == 2
