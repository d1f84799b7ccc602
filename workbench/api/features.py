"""A recipe's raw features."""

from workbench.api.analysis import Analysis, View
from workbench.engine.recognition import matrices
from workbench.engine.recognition.recipe import PAPER_RECIPE
from workbench.plots.features import features_figure, features_table

features = Analysis(
    "features",
    matrices.features,
    [View("features", features_figure)],
    [features_table],
    defaults={"recipe": PAPER_RECIPE},
)
