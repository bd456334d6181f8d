"""Parse a game's JSON document, check its values, and lay one out for people to read."""

import difflib
import json
import json.scanner
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, cast

import numpy as np

from interplay.core.errors import InputError, name_some, quote
from interplay.games.exact import exact_number

type Document = dict[str, Any]

_LINE_WIDTH = 100
_SPELT_AT_ONCE = 1 << 16


def parse(text: str) -> Document:
    """The object that a text holds."""
    # A hook is slow, so it is set only if some number may be too small for a float.
    hook = _unless_lost if re.search(r"-(?<=[eE]-)\d{3}", text) or "0" * 200 in text else None
    try:
        document = _decoder(hook).decode(text)
    except json.JSONDecodeError as error:
        near = text[max(0, error.pos - 20) : error.pos + 20]
        raise InputError(
            f"Line {error.lineno}, column {error.colno} is not JSON: {error.msg}, near "
            f"{quote(' '.join(near.split()))}. JSON has plain double quotes, and no comments or "
            "trailing commas."
        ) from None
    except InputError:
        raise
    except RecursionError, ValueError:
        raise InputError("The file has a number too long, or lists too deep, to read.") from None
    if not isinstance(document, dict):
        raise InputError('Expected a JSON object, such as {"kind": "network", …}.')
    return document


def _decoder(parse_float: Callable[[str], float] | None) -> json.JSONDecoder:
    """Ctrl-C cannot stop the parser in C, so that is given one item of a list at a time."""
    decoder: Any = json.JSONDecoder(object_pairs_hook=_without_repeats, parse_float=parse_float)
    parse_list, parse_item = decoder.parse_array, decoder.scan_once
    decoder.parse_array = lambda start, _, *hooks: parse_list(start, parse_item, *hooks)
    decoder.scan_once = json.scanner.py_make_scanner(decoder)  # type: ignore[attr-defined]
    return cast(json.JSONDecoder, decoder)


def _unless_lost(text: str) -> float:
    return float(text) or float(exact_number(text, "The file's numbers"))


def _without_repeats(pairs: list[tuple[str, Any]]) -> Document:
    found: Document = {}
    for key, value in pairs:
        if key in found:
            raise InputError(f"The key {quote(key)} appears twice in one object. Keep one.")
        found[key] = value
    return found


def known_keys(given: Document, known: Collection[str], owner: str) -> Document:
    """The entries that are not null, under the `known` spelling of keys in any letter case."""
    if all(key in known and value is not None for key, value in given.items()):
        return dict(given)  # as nearly every one of a million edges is
    spellings = {key.lower(): key for key in known}
    for key in given:
        if key.lower() not in spellings:
            close = difflib.get_close_matches(key.lower(), spellings, 1)
            hint = f"Its keys are {name_some(known, 99)}."
            hint = f"Did you mean {quote(spellings[close[0]])}?" if close else hint
            raise InputError(f"{owner} has the unknown key {quote(key)}. {hint}")
    return _without_repeats([(spellings[k.lower()], v) for k, v in given.items() if v is not None])


def check_version(document: Document, newest: int) -> None:
    """Refuse a document from a later release. One that names no version is of the first."""
    version = document.get("version", 1)
    if version not in [spelt for known in range(1, newest + 1) for spelt in (known, str(known))]:
        raise InputError(
            f"The file has version {shown(version)}, and this release reads up to version "
            f"{newest}. Correct it, or upgrade Interplay."
        )


def numbers(value: Any, what: str) -> Any:
    """A number or nested lists of them, with text such as ``"1/3"`` read. Lists may be ragged."""
    if isinstance(value, list):
        try:
            if (array := np.asarray(value)).dtype.kind in "if":
                return array
        except ValueError:
            pass
        return [numbers(item, what) for item in value]
    try:
        if not isinstance(value, bool):
            return float(exact_number(value, what))
    except InputError, OverflowError:
        pass
    raise InputError(f'{what} must hold numbers such as 2, 0.5 or "1/3", not {shown(value)}.')


def shown(value: Any) -> str:
    """The start of a value as the file spells it, for a message."""
    text = _spelt(value)
    return text if len(text) <= 40 else f"{text[:39]}…"


def document_lines(document: Mapping[str, Any]) -> Iterator[str]:
    """JSON with a line for each key, and for each item of a long list of lists or objects."""
    yield "{"
    for left, (key, value) in enumerate(document.items(), 1 - len(document)):
        start, comma = f"  {_spelt(key)}: ", "," * (left < 0)
        nested = isinstance(value, list) and value and isinstance(value[0], list | tuple | dict)
        items = [_spelt(item) for item in value] if nested else []
        if len(start) + sum(map(len, items)) + 2 * len(items) >= _LINE_WIDTH:
            yield f"{start}["
            yield from (f"    {item}," for item in items[:-1])
            yield from (f"    {item}" for item in items[-1:])
            yield f"  ]{comma}"
        elif isinstance(value, list):  # in pieces, between which Ctrl-C is heard
            pieces = (
                value[at : at + _SPELT_AT_ONCE] for at in range(0, len(value), _SPELT_AT_ONCE)
            )
            yield f"{start}[{', '.join(_spelt(piece)[1:-1] for piece in pieces)}]{comma}"
        else:
            yield start + _spelt(value) + comma
    yield "}"


_spelt = json.JSONEncoder(ensure_ascii=False).encode
