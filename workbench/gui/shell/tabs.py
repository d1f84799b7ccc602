"""The window's workspaces and their pages. A new page is one module and one line here."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PageEntry:
    """A tab, and the class under `workbench.gui` that is built when it is first opened."""

    workspace: str
    name: str
    source: str
    tip: str


WORKSPACE_ICONS = {
    "Inspect": "waveform",
    "Spectra": "chart-line",
    "Models": "view-grid-outline",
    "Evaluate": "chart-bell-curve",
    "Check": "check-circle-outline",
    "Report": "file-document-outline",
}

_TABLE = {
    "Inspect": [("Inspect", "inspect.page:InspectPage", "See, hear and label a recording")],
    "Spectra": [
        ("Spectra", "spectra.page:SpectraPage", "Overlay and compare spectra"),
        ("Measure", "measure.page:MeasurePage", "Levels, loudness and other measurements"),
    ],
    "Models": [
        ("Train", "models.page:ModelsPage", "Train a model, and see what it has learned"),
        ("Sweeps", "studies.sweep:SweepPage", "Try two settings of a recipe as a grid"),
    ],
    "Evaluate": [
        ("Errors", "evaluate.page:EvaluatePage", "DET curve, threshold and confusion matrix"),
        ("KL", "studies.kl:KlPage", "Divergence within and between classes"),
        ("Scorers", "studies.scorers:ScorersPage", "DET curves by scorer and condition"),
        ("Quantity", "studies.quantity:QuantityPage", "Error against the amount of data"),
        ("Conditions", "studies.conditions:ConditionsPage", "The condition tree and timeline"),
        ("Mismatch", "speech.mismatch:MismatchPage", "Train in one condition, test in another"),
        ("Noise level", "speech.noise:NoisePage", "Error against added noise"),
        ("Segments", "speech.segments:SegmentsPage", "Cut a recording into named segments"),
    ],
    "Check": [
        ("Identify", "identify.page:IdentifyPage", "Name new recordings with a model"),
        ("Pass or fail", "check.page:CheckPage", "Verdicts for a batch, worst first"),
        ("Explain", "explain.page:ExplainPage", "What a sound resembles, and what differs"),
    ],
    "Report": [("Report", "report.page:ReportPage", "Collect figures and tables, and export")],
}

PAGES = {
    name: PageEntry(workspace, name, f"workbench.gui.pages.{source}", tip)
    for workspace, rows in _TABLE.items()
    for name, source, tip in rows
}


def pages_of(workspace: str) -> list[PageEntry]:
    """A workspace's pages, in the order of their tabs."""
    return [entry for entry in PAGES.values() if entry.workspace == workspace]
