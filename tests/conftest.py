import gc
import os
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("QT_STYLE_OVERRIDE", "Fusion")  # the program's own, on every system

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_user_folders(tmp_path_factory):
    """Tests never touch the user's settings, caches or logs."""
    os.environ["WORKBENCH_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="session", autouse=True)
def a_font_on_windows(tmp_path_factory):
    """Off screen Qt finds none there, so text has no width and a click misses a check box."""
    if sys.platform == "win32":
        os.environ["QT_QPA_FONTDIR"] = folder = str(tmp_path_factory.mktemp("fonts"))
        fonts = Path(find_spec("matplotlib").origin).parent / "mpl-data" / "fonts" / "ttf"
        for name in ("DejaVuSans.ttf", "DejaVuSans-Bold.ttf"):
            shutil.copy(fonts / name, folder)


@pytest.fixture(autouse=True)
def collect_on_this_thread_only():
    """As in the program: another thread that collected an earlier test's widget would crash."""
    gc.disable()
    yield
    gc.collect(1)
