"""One test's figures, over the list of the folder's tests."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QHBoxLayout, QSplitter, QTabWidget, QToolButton, QWidget

from workbench.api.rig import RigTest, latest_tests
from workbench.core.table import Table
from workbench.engine.rig.procedure import Procedure
from workbench.engine.rig.result import Findings, Record
from workbench.gui import theme
from workbench.gui.state.jobs import Call
from workbench.gui.state.session import Session
from workbench.gui.widgets.plot.view import FigureView
from workbench.gui.widgets.table_view import TableView
from workbench.plots.rig import criteria_table, sensor_table
from workbench.project.result import Origin

MOST_LISTED = 200
_SPARE = ("SHA-256", "Certificate", "Take", "Procedure's fingerprint", "Procedure", "Reason")


class Results(QSplitter):
    chosen = Signal(object)  # a RigTest, from the list

    def __init__(self, session: Session) -> None:
        super().__init__(Qt.Orientation.Vertical, childrenCollapsible=False)
        self._session = session
        self.shown: RigTest | None = None
        self._latest: RigTest | None = None  # which alone has curves
        self._folder = Path()
        self._records: list[Record] = []
        self.criteria, self.tests, self.sensors = (TableView(session) for _ in range(3))
        self.tests.spare = (*_SPARE, "Operator", "Date")
        self.criteria.spare = ("Background", "Empty rig")
        self.figure, self.tabs = FigureView(session), QTabWidget()
        views = {"Tests": self.tests, "Sensors": self.sensors, "Over time": self.figure}
        for name, view in views.items():
            self.tabs.addTab(view, name)
        corner = QHBoxLayout(holder := QWidget())
        corner.setContentsMargins(0, 0, 4, 0)
        self.buttons: dict[str, QToolButton] = {}
        for text, icon, tip, action in (
            (
                "Certificate",
                "certificate-outline",
                "Open this test's certificate",
                self._certificate,
            ),
            ("Inspect", "waveform", "See and hear this test's take", self._inspect),
            ("Folder", "folder-open-outline", "Open the folder of tests", self._open_folder),
        ):
            button = self.buttons[text] = QToolButton(autoRaise=True)
            button.setText(text)
            button.setToolTip(tip)
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
            button.setIcon(theme.icon(icon))
            button.clicked.connect(action)
            corner.addWidget(button)
        self.tabs.setCornerWidget(holder)
        self.addWidget(self.criteria)
        self.addWidget(self.tabs)
        self.setSizes([1000, 2100])
        self.tests.row_selected.connect(self._choose)

    def list_tests(self, folder: Path, procedure: Procedure) -> None:
        """Read the folder's tests, which another station may have added to."""

        def show(found: tuple[list[Record], Table]) -> None:
            self._folder, self._records = folder, found[0]
            with QSignalBlocker(self.tests):
                self.tests.set_table(found[1])
                if self.shown and self.shown.record in self._records:
                    self.tests.select_row(self._records.index(self.shown.record))
            self.buttons["Folder"].setEnabled(folder.is_dir())

        work = Call(latest_tests, folder, procedure, MOST_LISTED)
        self._session.jobs.run(work, show, key=self, quick=True)

    def show_test(self, test: RigTest) -> None:
        self.show_findings(test.record.procedure, test.record.findings)
        self.shown, self._latest = test, test if test.curves else self._latest
        for view in (self.criteria, self.sensors, self.figure):
            view.origin = Origin(data={"take": [*filter(None, [test.take])]})
        self.figure.set_figure(test.figure() if test.curves else None)
        self.buttons["Certificate"].setEnabled(test.certificate is not None)
        self.buttons["Inspect"].setEnabled(test.take is not None)

    def show_findings(self, procedure: Procedure, findings: Findings | None = None) -> None:
        """Those of no filed test, or without any only the limits."""
        self.shown = None
        self.criteria.set_table(criteria_table(procedure, findings))
        self.sensors.set_table(sensor_table(procedure, findings) if findings else None)
        self.figure.set_figure(None)
        for name in ("Certificate", "Inspect"):
            self.buttons[name].setEnabled(False)

    def _choose(self, row: int) -> None:
        test = RigTest(self._records[row], self._folder)
        if self._latest and self._latest.record == test.record:
            test = replace(test, curves=self._latest.curves)
        self.chosen.emit(test)

    def _certificate(self) -> None:
        if self.shown and self.shown.certificate:
            self._open(self.shown.certificate)

    def _open_folder(self) -> None:
        self._open(self._folder)

    def _open(self, path: Path) -> None:
        if not (path.exists() and QDesktopServices.openUrl(QUrl.fromLocalFile(path))):
            self._session.notify(f"{path}: cannot be opened from here.", "warning")

    def _inspect(self) -> None:
        if self.shown and self.shown.take:
            self._session.open_clip(self.shown.take)
