"""Made-up tables, each with one fault in columns whose names give nothing away.

The measurements are noise, so the true accuracy is 50%. ``FAULTS`` gives each table's maker, the
kind of finding that it must get, and whether that is serious.
"""

import io
import warnings

import numpy as np

import acs_core as acs

FAULTS = {}
# Files in ../shared, each with its label, the kind of finding, and the columns to be named.
SHARED_FAULTS = [
    ("faults/recording_column.csv", None, "specimen", ["filename"]),
    ("faults/long_table.csv", None, "long-table", ["sample"]),
    ("faults/coordinates.csv", None, "coordinates", ["longitude", "latitude"]),
    ("faults/run_order_gaps.csv", None, "counter", ["injection_order"]),
    ("faults/label_source.csv", "loss", "label-source", ["loss per day"]),
    ("faults/id_hides_duplicates.csv", None, "row-name", ["Patient ID"]),
    ("faults/id_hides_duplicates.csv", None, "near-copies", []),
    ("faults/below_detection.csv", None, "missing-by-class", ["m1"]),
    ("faults/outlier-x1000.csv", None, "wild-cell", ["x0"]),
    ("faults/nodata_int32.csv", None, "no-data-code", ["b1", "b2", "b3"]),
    ("blocks/frogs.csv", "Species", "label-source", ["Family", "Genus"]),
    ("blocks/frogs.csv", "Species", "specimen", ["RecordID"]),
]


def table(labels, rng, noise=3, **columns):
    """Those columns, and then some of noise with two decimals."""
    cells = {name: np.asarray(column) for name, column in columns.items()}
    cells |= {f"m{j}": rng.normal(5, 1, len(labels)).round(2) for j in range(noise)}
    lines = [[*cells, "class"], *zip(*cells.values(), labels, strict=True)]
    return "".join(",".join(map(str, line)) + "\n" for line in lines)


def loaded(text, **options):
    with warnings.catch_warnings(action="ignore", category=acs.AcsWarning):
        return acs.Data.load(io.BytesIO(text.encode()), label="class", **options)


def fault(kind, serious):
    def add(make):
        FAULTS[make.__name__] = (make, kind, serious)
        return make

    return add


def halves(rows=40):
    return np.repeat(["A", "B"], rows // 2)


def shuffled(rng, labels, **columns):
    order = rng.permutation(len(labels))
    return table(labels[order], rng, **{k: np.asarray(v)[order] for k, v in columns.items()})


def readings(rng, specimens, columns=6, spread=0.3):
    """Of specimens that differ, though not by class."""
    values = rng.normal(size=(specimens.max() + 1, columns))[specimens]
    values += rng.normal(0, spread, values.shape)
    return {f"r{j}": values[:, j].round(2) for j in range(columns)}


def by_turns(specimens):
    return np.array(["A", "B"])[specimens % 2]


@fault("specimen", True)
def file_names(rng):
    of = np.repeat(np.arange(20), 4)
    return table(by_turns(of), rng, v7=[f"rec{each:02}.wav" for each in of])


@fault("specimen", True)
def numbered_specimens_out_of_order(rng):
    of = np.repeat(np.arange(24), rng.integers(3, 8, 24))
    return shuffled(rng, halves(24)[of], v7=101 + 3 * of, **readings(rng, of))


@fault("specimen", True)
def specimens_as_a_prefix(rng):
    of = np.repeat(np.arange(24), 3)
    names = [f"{301 + each}_{row % 3 + 1}" for row, each in enumerate(of)]
    return table(by_turns(of), rng, 0, v7=names, **readings(rng, of, 30))


@fault("specimen", True)
def specimens_before_the_point(rng):
    of = np.repeat(np.arange(24), 3)
    names = [f"{301 + each}.{row % 3 + 1}" for row, each in enumerate(of)]
    return table(by_turns(of), rng, 0, v7=names, **readings(rng, of, 30))


@fault("specimen", True)
def specimens_in_the_middle(rng):
    of = np.repeat(np.arange(24), 3)
    names = [f"{row:03}_P{each}_pos.mzML" for row, each in enumerate(of)]
    return table(by_turns(of), rng, 0, v7=names, **readings(rng, of, 30))


@fault("long-table", True)
def long_table(rng):
    of = np.repeat(np.arange(20), 4)
    return table(by_turns(of), rng, 1, v7=[f"S{n}" for n in of], v8=np.tile([4, 5, 6, 7], 20))


@fault("counter", True)
def counter_with_gaps(rng):
    return shuffled(rng, halves(), v7=np.sort(rng.choice(300, 40, replace=False)) + 1)


@fault("counter", True)
def numbers_by_class(rng):
    return shuffled(rng, halves(), v7=np.r_[1001:1021, 2001:2021])


@fault("counter", True)
def elapsed_time_in_order(rng):
    return table(halves(), rng, v7=rng.uniform(20, 200, 40).cumsum().round(1))


@fault("counter", True)
def elapsed_time_out_of_order(rng):
    return shuffled(rng, halves(), v7=rng.normal(90, 12, 40).cumsum().round(1))


@fault("counter", True)
def seconds_since_1970(rng):
    return shuffled(rng, halves(), v7=1_700_000_000 + rng.exponential(4000, 40).cumsum().round())


@fault("counter", True)
def days_in_a_spreadsheet(rng):
    return shuffled(rng, halves(), v7=(45_300.4 + rng.exponential(0.02, 40).cumsum()).round(5))


@fault("counter", False)
def counter_of_shuffled_runs(rng):
    return table(np.tile(["A", "B"], 20), rng, v7=np.arange(40))


@fault("block-column", True)
def a_date_for_each_class(rng):
    return shuffled(rng, halves(), v7=np.repeat(["2024-03-01", "2024-03-04"], 20))


@fault("coordinates", True)
def degrees(rng):
    east = np.repeat([-61.2, -60.8], 20) + rng.normal(0, 0.05, 40)
    return shuffled(rng, halves(), v7=east.round(5), v8=rng.normal(-3.4, 0.06, 40).round(5))


@fault("coordinates", True)
def metres(rng):
    north = np.repeat([5_531_000, 5_533_000], 20) + rng.normal(0, 300, 40)
    return shuffled(rng, halves(), v7=rng.normal(589e3, 300, 40).round(1), v8=north.round(1))


@fault("coordinates", True)
def degrees_at_the_equator(rng):
    east = np.repeat([32.3, 32.7], 20) + rng.normal(0, 0.05, 40)
    return shuffled(rng, halves(), v7=east.round(5), v8=rng.normal(0.1, 0.06, 40).round(5))


@fault("run-order", True)
def drift(rng):
    return table(halves(60), rng, v7=(np.arange(60) + rng.normal(0, 4, 60)).round(1))


@fault("near-copies", True)
def copies_behind_an_id(rng):
    of = np.repeat(np.arange(30), 3)
    names = [f"P{row:02}" for row in range(90)]
    return table(by_turns(of), rng, 0, v7=names, **readings(rng, of, 30, 0.05))


@fault("near-copies", True)
def every_row_twice(rng):
    of = np.repeat(np.arange(40), 2)
    return table(by_turns(of), rng, 0, **readings(rng, of, 30, 0))


@fault("neighbouring-rows", True)
def loose_replicates(rng):
    of = np.repeat(np.arange(30), 4)
    return table(by_turns(of), rng, 0, **readings(rng, of, 20, 0.9))


@fault("missing-by-class", False)
def gaps_in_one_class(rng):
    return table(halves(), rng, v7=["NA"] * 20 + list(rng.normal(50, 2, 20).round(1)))


@fault("label-source", False)
def cut_on_a_column(rng):
    source = rng.normal(0.5, 2, 60).round(2)
    return table(np.where(source < 0, "A", "B"), rng, v7=source)


@fault("label-source", False)
def coarser_label(rng):
    labels = np.repeat(list("ABCD"), 12)
    return shuffled(rng, labels, v7=np.where(labels < "C", "acid", "base"))


@fault("label-source", False)
def out_of_range(rng):
    source = rng.normal(7, 1, 80).round(2)
    return table(np.where(abs(source - 7) < 0.7, "A", "B"), rng, v7=source)


@fault("label-formula", False)
def before_and_after_among_many(rng):
    before = rng.normal(70, 10, 80).round(1)
    after = (before + rng.normal(0, 2, 80)).round(2)
    return table(np.where(after < before, "A", "B"), rng, 25, v7=before, v8=after)


@fault("label-formula", False)
def cut_on_a_ratio(rng):
    mass, height = rng.normal(75, 10, 100).round(1), rng.normal(1.72, 0.1, 100).round(2)
    return table(np.where(mass / height**2 > 25, "A", "B"), rng, v7=mass, v8=height)


@fault("label-formula", False)
def two_thresholds(rng):
    first, second = rng.random((2, 100)).round(3)
    return table(np.where((first > 0.3) & (second > 0.3), "A", "B"), rng, v7=first, v8=second)


@fault("wild-cell", False)
def slipped_point(rng):
    return table(halves(), rng, v7=rng.normal(5, 1, 40).round(2) * np.r_[[1] * 7, 1000, [1] * 32])


@fault("no-data-code", False)
def own_code(rng):
    return table(halves(), rng, v7=np.where(np.arange(40) % 9, rng.normal(5, 1, 40).round(2), -777))


@fault("dead-sensor", False)
def dead(rng):
    return table(halves(), rng, v7=[0.5] * 40)


@fault("stuck-sensor", False)
def stuck(rng):
    values = rng.normal(5, 1, 40).round(2)
    values[25:35] = values[25]
    return table(np.tile(["A", "B"], 20), rng, v7=values)
