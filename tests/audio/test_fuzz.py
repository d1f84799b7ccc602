import pytest

from tests.audio.fuzz import fuzz, seeds


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_damaged_file_gives_a_result_or_a_message(tmp_path):
    found = seeds(tmp_path)
    refused, _ = fuzz(found, rounds=40)
    assert 0 < refused < 40 * len(found)
