"""What the window remembers between runs, apart from projects."""

from PySide6.QtCore import QSettings

from workbench.core.folders import user_folder


def settings() -> QSettings:
    """The user's settings file."""
    return QSettings(str(user_folder("config") / "window.ini"), QSettings.Format.IniFormat)
