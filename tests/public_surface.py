"""The public surface, a fact a line. To refresh the snapshot: python -m tests.public_surface"""

import inspect
import io
import json
import re
import sys
import tempfile
import typing
from contextlib import chdir, redirect_stderr, redirect_stdout
from importlib.metadata import distribution
from pathlib import Path

import numpy as np

import acs_core as acs
from acs_core.cli import build, main
from acs_core.extension.hooks import GROUP, Hooks
from acs_core.extension.registry import Registry
from acs_core.results import Result

SNAPSHOT = Path(__file__).with_suffix(".txt")
_NOT_PUBLIC = re.compile(r"_(?!_call__|_len__).*|set_\w+_request")  # scikit-learn adds the latter
CLASSES = ("class-a", "class-b", "class-c")
# Run in order, with --json, in a folder that has the tables that write_tables makes.
SAMPLES = """
plan rows.csv --batch 6 --classifier lda --method improvement --priors class-a=0.5 --target 0.9
plan days.csv --block day --spend 30 --cost 2 --classifier lda --each-class .9 --miss-cost class-a=2
simulate rows.csv --method inverse --classifier lda --budget 30 --repeats 2
rank rows.csv --classifier linear --folds 3
crossvalidate rows.csv --classifier knn --column x --folds 3
findparameter rows.csv --classifier knn --column x --folds 3
test rows.csv --classifier linear --column x
classify rows.csv more.csv --classifier linear --column x
data rows.csv --rows 1
audit rows.csv --classifier lda --suspects 2
sensors rows.csv --classifier lda --folds 3
benchmark rows.csv --method inverse --classifier lda --budget 30 --repeats 2
export-model rows.csv model.onnx --classifier lda
features synthetic-nose
plugins
check uniform
campaign new lab.acs --from rows.csv --classifier lda --method uniform --target 0.9
campaign ask lab.acs --batch 6
campaign tell lab.acs more.csv
campaign status lab.acs
campaign set lab.acs --budget 500
campaign correct lab.acs row-1 --class class-b
campaign withdraw lab.acs row-2
campaign restore lab.acs row-2
campaign undo lab.acs
campaign redo lab.acs
campaign log lab.acs
""".strip().splitlines()


def facts():
    """Every fact, sorted."""
    return sorted({*python_facts(), *plugin_facts(), *command_facts(), *json_facts()})


def python_facts():
    """The names in acs_core, and the members of each type that can be reached from them."""
    exported = [getattr(acs, name) for name in acs.__all__]
    waiting, seen = [each for each in exported if inspect.isclass(each)], set()
    for name, value in zip(acs.__all__, exported, strict=True):
        yield f"name acs.{name}"
        if inspect.isclass(value):
            bases = (base.__name__ for base in value.__mro__[1:])
            yield from (f"base {name}: {b}" for b in bases if b.endswith(("Error", "Warning")))
        function = value.__init__ if inspect.isclass(value) else value
        if inspect.isfunction(function) and _is_ours(value) and _is_called(value):
            yield from signature_facts(f"acs.{name}", function)
            waiting += _types_in(function)
    while waiting:
        if (kind := waiting.pop()) not in seen:
            seen.add(kind)
            for name, member, types in _members(kind):
                yield f"member {kind.__name__}.{name}"
                waiting += types
                if inspect.isfunction(member):
                    yield from signature_facts(f"{kind.__name__}.{name}", member)


def signature_facts(name, function):
    """A new optional argument adds a fact. Any other change to a signature removes one."""
    given = inspect.signature(function).parameters.values()
    arguments = [each for each in given if each.name not in ("self", "cls")]
    named = [each for each in arguments if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)]
    yield f"call {name} needs ({', '.join(a.name for a in named if a.default is a.empty)})"
    for place, each in enumerate(arguments):
        shown = each.replace(annotation=each.empty, default=each.empty)
        default = "" if each.default is each.empty else f"={_stable(each.default)}"
        where = f" at {place}" if each.kind < each.VAR_POSITIONAL else ""
        yield f"call {name} takes {shown}{default}{where}"


def plugin_facts():
    """The entry-point group, the hooks, and the built-in methods with their options."""
    yield f"entry-point group {GROUP}"
    for name, hook in vars(Hooks).items():
        if not name.startswith("_"):
            yield from signature_facts(f"hook {name}", hook)
    built_in = Registry(distribution("acs-core").entry_points.select(group=GROUP))
    yield from (
        f"{methods.hook} has {name}" for methods in built_in.by_kind for name in methods.specs
    )
    for name in built_in.classifiers.specs:
        yield from (f"option {name}: {option}" for option in acs.estimator(name).get_params(False))


def commands(app=None, path=()):
    """Each command's words, with its arguments."""
    app = build() if app is None else app
    if app.default_command:
        found = app.assemble_argument_collection(default_parameter=build().default_parameter)
        yield " ".join(path), [each for each in found if each.show]
    for name in app:
        if not name.startswith("-"):
            yield from commands(app[name], (*path, name))


def command_facts():
    """The commands, and each one's arguments, flags, defaults and choices."""
    for command, arguments in commands():
        yield f"command {command} needs ({', '.join(a.name for a in arguments if a.required)})"
        for each in arguments:
            default = "" if each.required else f"={_stable(each.field_info.default)}"
            where = "" if each.index is None else f" at {each.index}"
            yield from (f"command {command} takes {name}{default}{where}" for name in each.names)
            for choice in each.get_choices() or ():
                yield f"command {command} takes {each.name} {choice}"


def command_of(line):
    """The command that a sample line runs."""
    return " ".join(build().parse_commands(line.split())[0])


def json_facts():
    """The path to every key that the samples print."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_tables()
        for line in SAMPLES:
            with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
                status = main([*line.split(), "--json"])
            assert status == 0, f"acs {line}: {err.getvalue()}"
            yield from _keys(json.loads(out.getvalue()), f"json {command_of(line)} ")


def write_tables():
    rng = np.random.default_rng(0)
    for name, rows in (("rows.csv", 60), ("more.csv", 6)):
        points = rng.normal(size=(rows, 2)) + np.arange(rows)[:, None] % 3
        lines = [f"{x:.4f},{y:.4f},{CLASSES[n % 3]}" for n, (x, y) in enumerate(points)]
        Path(name).write_text("\n".join(["x,y,class", *lines, ""]))
    points = rng.normal(size=(60, 2)) + np.arange(60)[:, None] % 3 + np.arange(60)[:, None] // 15
    lines = [f"{x:.4f},{y:.4f},d{n // 15},{CLASSES[n % 3]}" for n, (x, y) in enumerate(points)]
    Path("days.csv").write_text("\n".join(["x,y,day,class", *lines, ""]))


def _keys(value, path):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield (deeper := f"{path}.{'CLASS' if key in CLASSES else key}")
            yield from _keys(inner, deeper)
    elif isinstance(value, list):
        for inner in value:
            yield from _keys(inner, f"{path}[]")


def _stable(default):
    plain = default in (None, int, float) or isinstance(default, bool | int | float | str | tuple)
    return repr(default) if plain else "..."


def _is_ours(value):
    return getattr(value, "__module__", "").startswith("acs_core.")


def _is_called(value):
    """Users make no protocols or results, and a Data is made by its class methods."""
    if inspect.isclass(value) and issubclass(value, Result):
        return False
    return value is not acs.Data and typing.Protocol not in getattr(value, "__bases__", ())


def _members(kind):
    """Each public field, property and method, with the types of ours that it mentions."""
    for base in filter(_is_ours, kind.__mro__):
        fields = inspect.get_annotations(base)
        for name in {*fields, *vars(base)}:
            if _NOT_PUBLIC.fullmatch(name):
                continue
            member = getattr(vars(base).get(name), "__func__", vars(base).get(name))
            function = getattr(member, "fget", getattr(member, "func", member))  # of a property
            types = _types_in(function) if inspect.isfunction(function) else []
            yield name, member, [*types, *_named(fields.get(name), base.__module__)]


def _types_in(function):
    hints = inspect.get_annotations(function).values()
    return [kind for hint in hints for kind in _named(hint, function.__module__)]


def _named(hint, module):
    """The classes of ours in an annotation, which may be text."""
    if isinstance(hint, str):
        parts = [getattr(sys.modules[module], word, None) for word in re.findall(r"\w+", hint)]
    else:
        parts = [hint, *(kind for each in typing.get_args(hint) for kind in _named(each, module))]
    return [each for each in parts if inspect.isclass(each) and _is_ours(each)]


if __name__ == "__main__":
    before = set(SNAPSHOT.read_text("utf-8").splitlines()) if SNAPSHOT.exists() else set()
    now = facts()
    SNAPSHOT.write_text("\n".join([*now, ""]), "utf-8")
    for fact in sorted(before - set(now)):
        print(f"No longer true: {fact}")
    print(f"{len(now)} facts, {len(set(now) - before)} of them new.")
