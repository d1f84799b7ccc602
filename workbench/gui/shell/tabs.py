"""The window's workspaces and their pages."""

from collections.abc import Callable
from functools import partial
from pkgutil import resolve_name

from workbench import api
from workbench.gui.pages.page import Page
from workbench.gui.state.session import Session


class PageEntry:
    """A tab. Its page's modules are loaded when it is first needed."""

    def __init__(self, tab: str, tip: str, analysis: str = "") -> None:
        self.workspace, self.name = tab.split("/")
        self.tip, self._analysis = tip, analysis

    def load(self) -> Callable[[Session], Page]:
        """What builds the page."""
        source = _CLASSES.get(self.name, "analysis:AnalysisPage")
        page = resolve_name(f"workbench.gui.pages.{source}")
        return page if self.name in _CLASSES else partial(page, analysis=api.load(self._analysis))


WORKSPACE_ICONS = {
    "Inspect": "waveform",
    "Faults": "car-wrench",
    "Spectra": "chart-line",
    "Models": "view-grid-outline",
    "Evaluate": "chart-bell-curve",
    "Check": "check-circle-outline",
    "Report": "file-document-outline",
}

# The pages that have interaction of their own. Any other analysis gets the plain page.
_CLASSES = {
    "Inspect": "inspect.page:InspectPage",
    "Record": "record.page:RecordPage",
    "Faults": "faults.page:FaultsPage",
    "Spectra": "spectra.page:SpectraPage",
    "Measure": "measure.page:MeasurePage",
    "Orders": "orders.page:OrdersPage",
    "By speed": "orders.drives:BySpeedPage",
    "Train": "models.page:ModelsPage",
    "Sweeps": "studies.sweep:SweepPage",
    "Errors": "evaluate.page:EvaluatePage",
    "Systems": "studies.systems:SystemsPage",
    "Scorers": "studies.scorers:ScorersPage",
    "Conditions": "studies.conditions:ConditionsPage",
    "Mismatch": "speech.mismatch:MismatchPage",
    "Noise level": "speech.noise:NoisePage",
    "RASTA": "speech.rasta:RastaPage",
    "Segments": "speech.segments:SegmentsPage",
    "Identify": "identify.page:IdentifyPage",
    "Pass or fail": "check.page:CheckPage",
    "Rig test": "rig.page:RigPage",
    "Explain": "explain.page:ExplainPage",
    "Report": "report.page:ReportPage",
}

_ENTRIES = (
    PageEntry("Inspect/Inspect", "See, hear and label a recording"),
    PageEntry("Inspect/Record", "Record from a sound card, with live events"),
    PageEntry("Faults/Faults", "A drive's faults, worst first, and whether a fix worked"),
    *(PageEntry(each.tab, each.summary, name) for name, each in api.ANALYSES.items() if each.tab),
    PageEntry("Check/Rig test", "Record each part, judge it by a procedure, and certify it"),
    PageEntry("Report/Report", "Collect figures and tables, and export them"),
)
PAGES = {entry.name: entry for entry in _ENTRIES}


def pages_of(workspace: str) -> list[PageEntry]:
    """A workspace's pages, in the order of their tabs."""
    return [entry for entry in PAGES.values() if entry.workspace == workspace]
