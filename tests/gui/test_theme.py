from PySide6.QtWidgets import QApplication, QLabel, QWidget

from workbench.drawing.spec import Role
from workbench.gui import theme
from workbench.gui.widgets import forms


def test_a_new_look_reaches_widgets_in_view_at_once_and_hidden_ones_soon(qtbot, show):
    def ink(label):
        return label.palette().color(label.foregroundRole())

    app, holder = QApplication.instance(), QWidget()
    sheet = app.styleSheet()
    theme.apply("light")
    seen = show(forms.label("Seen", "muted"))
    for _ in range(1000):
        forms.label("Hidden", "muted").setParent(holder)
    holder.ensurePolished()
    try:
        theme.apply("dark")
        muted = theme.colour(Role.MUTED)
        assert ink(seen) == muted
        qtbot.waitUntil(lambda: all(ink(each) == muted for each in holder.findChildren(QLabel)))
    finally:
        theme.apply("light")
        app.setStyleSheet(sheet)
