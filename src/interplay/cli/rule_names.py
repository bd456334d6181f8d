"""Rules by name: ``--rule q-learning:rate=0.05,epsilon=0.1``.

Names and settings come from the classes in `rules`, so a new rule needs nothing here.
"""

import dataclasses
import difflib
import inspect
import re
import typing
from fractions import Fraction
from typing import Any

from interplay.core.errors import InputError, name_some, quote
from interplay.dynamics import rules
from interplay.dynamics.rule import Rule

_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def known_rules() -> dict[str, type[Rule]]:
    """Every rule that can run as it is, by its name on the command line."""
    classes = {name: getattr(rules, name) for name in rules.__all__}
    return {
        re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "-", name).lower(): rule
        for name, rule in classes.items()
        if inspect.isclass(rule) and issubclass(rule, Rule) and not name.startswith("Custom")
    }


def parse_rule(text: str) -> Rule:
    """A rule from ``NAME`` or ``NAME:SETTING=VALUE,…``.

    A setting alone is true. A value alone goes to the next setting, as in ``ftrl:tsallis``.
    """
    name, _, rest = text.partition(":")
    rule = _find(name.strip())
    fields = {field.name: field for field in _settings(rule)}
    kinds, given = typing.get_type_hints(rule), dict[str, Any]()
    for item in filter(None, map(str.strip, rest.split(","))):
        key, equals, value = map(str.strip, item.partition("="))
        key = key.lower().replace("-", "_")
        if not equals and key in fields:
            value = "true"
        elif not equals:
            key, value = next((each for each in fields if each not in given), item), item
        if key not in fields:
            known = f"Its settings are {name_some(fields, 99)}." if fields else "It has none."
            raise InputError(f"The rule {name} has no setting {quote(key)}. {known}")
        if key in given:
            raise InputError(f"The {key} of {name} is given twice.")
        given[key] = _value(value, typing.get_args(kinds[key]) or (kinds[key],), key)
    return rule(**given)


def spelt_rule(rule: Rule) -> str:
    """A rule as `parse_rule` reads it, with the settings that differ from the defaults."""
    name = next(name for name, kind in known_rules().items() if kind is type(rule))
    values = ((field, getattr(rule, field.name)) for field in _settings(type(rule)))
    changed = ",".join(_setting(field.name, own) for field, own in values if own != field.default)
    return f"{name}:{changed}" if changed else name


def rule_list() -> list[str]:
    """Lines that name and explain each rule, with its settings and their defaults."""
    lines = []
    for name, rule in known_rules().items():
        about = (inspect.getdoc(rule) or "").partition("\n")[0].replace("`", "")
        settings = ", ".join(_setting(field.name, field.default) for field in _settings(rule))
        lines += [name + f"  [{settings}]" * bool(settings), f"    {about}"]
    return lines


def _settings(rule: type[Rule]) -> list[dataclasses.Field[Any]]:
    """In the order of the constructor's arguments."""
    fields = (field for field in dataclasses.fields(rule) if field.init)
    return sorted(fields, key=lambda field: field.kw_only is True)


def _setting(name: str, value: object) -> str:
    shown = "auto" if value is None else f"{value:.12g}" if isinstance(value, float) else value
    return f"{name.replace('_', '-')}={str(shown).lower()}"


def _find(name: str) -> type[Rule]:
    """A rule by its name in any case and with any separators, or by its initials."""
    known, wanted = known_rules(), re.sub(r"[-_ ]", "", name.lower())
    initials = {key: "".join(word[0] for word in key.split("-")) for key in known}
    some = ".*".join(map(re.escape, wanted))
    for matches in (
        [key for key in known if key.replace("-", "") == wanted],
        [key for key in known if len(wanted) > 1 and initials[key] == wanted],
        [key for key in known if len(wanted) > 2 and re.fullmatch(some, initials[key])],
    ):
        if len(matches) == 1:
            return known[matches[0]]
    near = [key for key in known if name and name.lower() in key]
    near = near or difflib.get_close_matches(name.lower(), known, 2)
    hint = f" Did you mean {' or '.join(near)}?" if near else ""
    raise InputError(f"There is no rule {quote(name)}.{hint} See interplay simulate --rules.")


def _value(text: str, kinds: tuple[Any, ...], name: str) -> Any:
    word = text.lower()
    if type(None) in kinds and word in ("auto", "none"):
        return None
    if str in kinds:
        return text
    try:
        if bool in kinds:
            return _TRUTHS[word]
        number = float(Fraction(text)) if "/" in text else float(text)
    except KeyError, ValueError, ZeroDivisionError, OverflowError:
        wanted = "true or false" if bool in kinds else "a number"
        raise InputError(f"The setting {name} must be {wanted}, not {quote(text)}.") from None
    return int(number) if int in kinds and number.is_integer() else number
