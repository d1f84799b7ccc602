"""Running the command line in the test's own process."""

import json

from click.testing import CliRunner

from workbench.cli import main


def run(*words, status=0):
    """The result of `workbench WORDS`, which must end with `status`."""
    result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def run_json(*words, status=0):
    """What `workbench WORDS --json` prints, parsed."""
    return json.loads(run(*words, "--json", status=status).stdout)
