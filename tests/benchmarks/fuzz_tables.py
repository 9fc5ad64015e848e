"""Fuzz the reader: nothing but an AcsError may come out, and no warning.

    pip install atheris
    python -m tests.benchmarks.fuzz_tables -max_total_time=600

Arguments go to libFuzzer. An input's first two bytes choose the options; the rest is the file.
"""

import contextlib
import io
import sys
import tempfile
import warnings
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["acs_core"]):
    from acs_core.errors import AcsError
    from acs_core.io.tables.options import ReadOptions
    from acs_core.io.tables.records import Roles
    from acs_core.io.tables.survey import survey

SEEDS = [
    "id,when,x,class\n1,2024-01-02,0.5,a\n2,2024-01-09,?,b\n3,2024-02-01,-9999,a\nTotal,,3,\n",
    'Title\n\nclass;day;s1\n;;mV\nA;01/02/24 3:04 pm;1,25\n"B;\n";3 Mar 2024;1.234,5\n# end\n',
    "400\t410\t420\tclass\n1e3\t5%\t<LOD\t'=1\n0.1\t0.2\tinf\tb\n",
    "a b\nx  week 1  2.5\ny  week 2  3\n",
    "% c\n@relation r\n@attribute 'a b' real [0,1]\n@attribute d date\n@attribute c {x,'y z'}\n"
    "@outputs c\n@data\n1,2024-01-02,x\n{0 2, 2 'y z'}\n?,?,x\n",
    "@relation r\n@attribute x y real % c\n@attribute c\n{a b,\n'c'}\n"
    "@data\n1 'c' % d\n2, a b\n@end\n",
    "a;1.0 1:0.5 2:1 3:1\nb 1:2 2:1\n",
    "Gas,nm,,\n,400,410,notes\na,1D+01,2,so.|1\nb,3,4,\n",
    "+1 qid:2 1:0.5 3:-1 # note\n-1 2:1e3\n1\n",
    "".join(f"{n},{n % 2},{n % 3}.5,{'ab'[n % 2]}\n" for n in range(24)),
]
ROLES = [{}, {"label": 0}, {"round": 1}, {"group": 0, "id": 1}, {"fold": -2, "ignore": [0]}]
OPTIONS = [
    {},
    {"separator": "comma"},
    {"separator": "space", "ragged": "pad"},
    {"separator": "semicolon", "decimal": "comma", "dates": "month-first"},
    {"separator": "tab", "ragged": "skip", "drop_unlabelled": True},
    {"header": 2, "missing": ["-9999", "inf"]},
    {"header": "none", "quote": "none", "numeric": [2]},
    {"lines": "2-4", "text": [0], "encoding": "latin-1"},
    {"file_format": "arff"},
    {"file_format": "svmlight"},
]


def read(given):
    if len(given) < 2:
        return
    roles, options = ROLES[given[0] % len(ROLES)], OPTIONS[given[1] % len(OPTIONS)]
    with contextlib.suppress(AcsError), warnings.catch_warnings(action="error"):
        limited = ReadOptions(max_cells=100_000, max_columns=1_000, **options)
        survey(io.BytesIO(given[2:]), Roles(**roles), limited, rows=2).to_dict()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(SEEDS):
            for role in range(len(ROLES)):
                Path(corpus, f"{number}-{role}").write_bytes(bytes([role, 0]) + seed.encode())
        atheris.Setup([*sys.argv, "-max_len=600", "-timeout=20", corpus], read)
        atheris.Fuzz()
