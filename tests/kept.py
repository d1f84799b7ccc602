"""Keeping a result in a project, as the window does."""

from datetime import UTC, datetime

from workbench.api.kept import pack_result
from workbench.project.kept import ABOUT, CONTENT, Kept, readings


def keep(store, name, result):
    library, facts = store.load()
    analysis, made = result.origin.analysis.name, datetime.now(UTC).isoformat()
    about = Kept("", analysis, name, analysis, made, labels=library.stamp)
    about, content = pack_result(result, about, store.path, readings(library, facts))
    store.put({ABOUT + about.key: vars(about), CONTENT + about.key: content})
