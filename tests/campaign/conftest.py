import pytest

import acs_core as acs
from tests.campaign.bench import HEADER, experiments, with_ids, write


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def campaign():
    """lab.acs, with ten rows of each of three classes, and no IDs."""
    return acs.Campaign.new("lab.acs", write("start.csv", experiments(10, 0)), classifier="lda")


@pytest.fixture
def master():
    """The same rows as a master sheet, S01 to S30."""
    return with_ids(experiments(10, 0))


@pytest.fixture
def named(master):
    """lab.acs, from the master sheet."""
    table = write("master.csv", master, ["sample", *HEADER])
    return acs.Campaign.new("lab.acs", table, id="sample", classifier="lda")
