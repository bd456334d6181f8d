"""The wide benchmark leaves nothing out. Nothing is timed here."""

import inspect

import interplay as ip
from benchmarks import survey
from interplay.cli.app import app
from interplay.core.results import Result


def does_work(public):
    """Functions, and classes other than results, errors and bases."""
    if inspect.isclass(public):
        is_record = issubclass(public, Result | Exception | tuple)
        return not (is_record or inspect.isabstract(public))
    return inspect.isfunction(public)


def test_every_public_function_and_verb_has_a_case():
    spaces = {"": ip} | {f"{name}.": getattr(ip, name) for name in ("plot", "rules", "boosting")}
    public = {
        prefix + name
        for prefix, space in spaces.items()
        for name in space.__all__
        if does_work(getattr(space, name))
    }
    verbs = {f"interplay {verb.name}" for verb in app.registered_commands}
    cases = [case for area in survey.AREAS for case in survey.cases(area)]
    timed = {name for case in cases for name in [case.name.partition(",")[0], *case.covers]}
    assert len(public) > 100
    assert sorted((public | verbs) - timed) == []
