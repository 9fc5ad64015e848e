import shutil
from pathlib import Path

import numpy as np
import pytest

import acs_core as acs
from tests.campaign.bench import read, write

pytestmark = pytest.mark.filterwarnings("ignore::acs_core.AcsWarning")
HEIGHTS = {"clove": 3.0, "cumin": 6.0}


def log(path, label, seed, channels=("NO2", "CO")):
    """One run: each channel rises to a height that depends on the class."""
    rng = np.random.default_rng(seed)
    rise = 1 - np.exp(-np.arange(20 + seed % 3) / 4)[:, None]
    values = (HEIGHTS[label] * rise + rng.normal(0, 0.3, (len(rise), len(channels)))).round(3)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    write(path, values.tolist(), list(channels))
    return values.T


def by_class(folder, seed, each=4):
    runs = [(label, i) for label in HEIGHTS for i in range(each)]
    return [log(f"{folder}/{c}/{i}.csv", c, seed + n) for n, (c, i) in enumerate(runs)]


def samples(data):
    return [each.values.astype(float).round(3).tolist() for each in data.recordings]


@pytest.fixture
def nose():
    by_class("start", 0)
    return acs.Campaign.new("lab.acs", "start", classifier="lda", method="uniform")


def test_the_campaign_keeps_the_samples_and_export_gives_them_back(nose):
    expected = [each.tolist() for each in by_class("start", 0)]
    shutil.rmtree("start")
    assert samples(nose.data) == expected
    assert nose.status().forecast.today.accuracy > 0.8
    nose.export("out")
    for source, roles in (("out", {}), ("out.csv", {"round": "round", "fold": "fold"})):
        assert samples(acs.Data.load(source, **roles)) == expected
        assert nose.tell(source).repeats == 8
    with pytest.raises(acs.AcsError, match="exists already"):
        nose.export("out.xlsx")


def test_files_are_matched_to_the_run_sheet_by_id(nose):
    runs = nose.ask(4, output="sheet.csv").runs
    names = [f"{runs[0].id}.csv", "day 2/r2_2 again.csv", f"nose-{runs[2].id}.csv"]
    told = [
        log(f"week/{name}", run.label, 20 + i)
        for i, (name, run) in enumerate(zip(names, runs, strict=False))
    ]
    shutil.copy("sheet.csv", "week")
    with pytest.warns(acs.AcsWarning, match="no ID of a run sheet: sheet.csv"):
        assert nose.tell("week").added == 3
    held = dict(
        zip(nose.data.ids, zip(nose.data.labels, samples(nose.data), strict=True), strict=True)
    )
    assert [held[run.id] for run in runs[:3]] == [
        (run.label, values.tolist()) for run, values in zip(runs, told, strict=False)
    ]
    assert nose.tell("week").repeats == 3
    assert nose.sheet("rest.csv").runs == runs[3:]
    again = log(f"week/{names[0]}", runs[0].label, 99)
    assert [each.id for each in nose.tell("week", correct=True).corrections] == [runs[0].id]
    assert samples(nose.data)[list(nose.data.ids).index(runs[0].id)] == again.tolist()


def test_a_run_sheet_may_name_the_files(nose):
    nose.ask(4, output="sheet.csv")
    header, lines = read("sheet.csv")
    assert nose.tell("sheet.csv").blank == 4
    for i, line in enumerate(lines[:3]):
        log(name := f"logs/{i}.csv", line[1], 30 + i)
        line[header.index("file")] = name
    delivery = nose.tell(write("sheet.csv", lines, header))
    assert (delivery.added, delivery.blank, nose.data.ids[-1]) == (3, 1, "R2-003")


def test_a_name_used_again_is_a_new_recording_and_a_moved_file_a_correction(nose):
    by_class("week", 40, each=1)
    assert nose.tell("week").added == 2
    Path("start/clove/1.csv").rename("start/cumin/9.csv")
    delivery = nose.tell("start")
    assert (delivery.added, delivery.repeats) == (0, 7)
    assert delivery.corrections[0].cells == (("class", "clove", "cumin"),)


def test_a_lacking_channel_is_refused_by_name_until_it_is_ignored(nose):
    run = nose.ask(2).runs[0]
    log(f"week/{run.id}.csv", run.label, 50, channels=("NO2",))
    with pytest.raises(acs.AcsError, match=rf"{run.id}\.csv lacks the channel 'CO'"):
        nose.tell("week")
    nose.set(ignore="CO")
    assert nose.tell("week").added == 1
    assert nose.data.recordings.channels == ("NO2",)


def test_a_campaign_with_no_rows_takes_its_first_recordings_by_id():
    campaign = acs.Campaign.new("lab.acs", classes=list(HEIGHTS), classifier="lda")
    for i, run in enumerate(campaign.ask(6).runs):
        log(f"week/{run.id}.csv", run.label, i)
    assert campaign.tell("week").round.delivered == {"clove": 3, "cumin": 3}
    assert campaign.data.recordings.channels == ("NO2", "CO")


def test_a_script_tells_arrays_and_tables_do_not_mix_with_them(campaign):
    arrays = by_class("start", 0)
    data = acs.Data.from_recordings(arrays, np.repeat(list(HEIGHTS), 4), channels=["NO2", "CO"])
    own = acs.Campaign.new("own.acs", data.take([0, 1, 4, 5]), classifier="lda")
    assert own.tell(data).added == 4
    with pytest.raises(acs.AcsError, match="holds a table's rows"):
        campaign.tell(data)
    with pytest.raises(acs.AcsError, match="holds recordings"):
        own.tell("start.csv")


def test_a_wide_table_of_spectra_is_remembered_as_such():
    def spectra(name, seed):
        values = np.random.default_rng(seed).normal(size=(6, 12)).round(3).tolist()
        rows = [[*row, "ab"[i % 2]] for i, row in enumerate(values)]
        return write(name, rows, [*range(400, 520, 10), "class"])

    campaign = acs.Campaign.new("lab.acs", spectra("a.csv", 0), series=True, classifier="lda")
    assert [campaign.tell(spectra("b.csv", 1)).added for _ in range(2)] == [6, 0]
    campaign.export("out.csv")
    assert campaign.tell("out.csv").repeats == len(campaign.data.recordings) == 12


def test_a_copied_log_under_a_new_id_is_a_new_row_and_corrects_no_other(nose):
    run = next(each for each in nose.ask(4).runs if each.label == "cumin")
    Path("week").mkdir()
    shutil.copy("start/clove/0.csv", f"week/{run.id}.csv")
    delivery = nose.tell("week", correct=True)
    assert (delivery.added, delivery.corrections) == (1, ())
    assert any(run.id in each for each in delivery.warnings)
    assert nose.data.counts == {"clove": 4, "cumin": 5}


def test_an_export_never_replaces_the_logs_that_it_came_from():
    by_class("start", 0)
    before = Path("start/clove/0.csv").read_bytes()
    campaign = acs.Campaign.new("lab.acs", "start", ignore="CO", classifier="lda")
    with pytest.raises(acs.AcsError, match="never replaced"):
        campaign.export("start", overwrite=True)
    assert Path("start/clove/0.csv").read_bytes() == before
    campaign.export("out")
    campaign.export("out", overwrite=True)


def test_an_export_names_its_own_files_beside_ids_that_are_paths():
    by_class("start", 0)
    lines = [[f"start/{c}/{i}.csv", c] for c in HEIGHTS for i in range(4)]
    campaign = acs.Campaign.new(
        "lab.acs", write("t.csv", lines, ["file", "class"]), classifier="lda"
    )
    campaign.export("out")
    assert "file" not in acs.Data.load("out.csv", round="round", fold="fold").columns
