import numpy as np

from tests.plots.samples import CLIPS
from workbench.plots.evaluation import confusion_cells


def test_an_empty_cell_is_zero_and_only_an_empty_row_is_blank():
    one, two = list(CLIPS[:1]), list(CLIPS[1:4])
    cells = confusion_cells([[two, [], one], [[], [], []], [[], [], one]], "Share")
    np.testing.assert_array_equal(cells.values, [[75, 0, 25], [np.nan] * 3, [0, 0, 100]])
    assert cells.texts[0] == ["3", "", "1"]
