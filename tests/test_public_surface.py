"""What was published stays. Additions pass, and are protected once the snapshot is refreshed."""

import pytest

from tests import public_surface as surface


def test_nothing_public_was_removed_or_changed():
    promised = set(surface.SNAPSHOT.read_text("utf-8").splitlines())
    lost = "\n".join(sorted(promised - set(surface.facts())))
    assert not lost, (
        f"No longer true:\n{lost}\nIf that is meant, run: python -m tests.public_surface"
    )


def test_every_command_that_prints_json_has_a_sample():
    printing = {name for name, flags in surface.commands() if "--json" in {f.name for f in flags}}
    assert printing == {surface.command_of(line) for line in surface.SAMPLES}


@pytest.mark.parametrize(
    ("changed", "breaks"),
    [
        (lambda data, batch=1, *, seed=0, jobs=1: None, False),
        (lambda data, *, batch=1, seed=0: None, True),
        (lambda data, batch=2, *, seed=0: None, True),
        (lambda rows, batch=1, *, seed=0: None, True),
        (lambda data, size=0, batch=1, *, seed=0: None, True),
        (lambda data, batch=1, *, seed=0, jobs: None, True),
        (lambda data, batch=1: None, True),
    ],
    ids=["added", "keyword only", "default", "renamed", "moved", "required", "removed"],
)
def test_only_an_optional_argument_is_an_addition(changed, breaks):
    before = set(surface.signature_facts("f", lambda data, batch=1, *, seed=0: None))
    assert bool(before - set(surface.signature_facts("f", changed))) == breaks
