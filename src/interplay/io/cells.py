"""What one cell says: a name, a keyword, a number or a win-loss record."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence

MISSING = frozenset(
    ["", "-", "--", "–", "—", "?", "na", "n/a", "#n/a", "nan", "<na>", "null", "none"]
)

_PADDING = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\ufeff\u200b\0"
_FIXED_SPACE = re.compile("[\xa0\u2007\u202f]")
_SIGNS = str.maketrans({"−": "-", "–": "-", "⁄": "/", "’": "'"})
_PUNCTUATION = bytes(code for code in range(128) if not chr(code).isalnum())
_is_plain = re.compile(r"-?[0-9]+(?:\.[0-9]+)?").fullmatch
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([,. '])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_EITHER_MARK = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_FRACTION = re.compile(r"([+-]?\d{1,15}) ?/ ?(\d{1,15})")
# A spreadsheet turns a typed 3-1 into a date, which is no record of two thousand wins.
_RECORD = re.compile(
    r"(?!(?:19|20)\d\d-[01]\d-[0-3]\d$)"
    r"(\d{1,12}) ?[-:] ?(\d{1,12})(?: ?[-:] ?(\d{1,12}))?(?: ?\( ?[\d.,]+ ?%? ?\))?"
)


def as_text(value: object) -> str:
    """A typed cell as a text file would hold it, so that ``7.0`` and ``7`` name one agent."""
    if isinstance(value, float):
        return "" if math.isnan(value) else str(value).removesuffix(".0")
    return "" if value is None else str(value)


def as_name(text: str) -> str:
    """A name without what nobody can see: padding, no-break spaces, and how accents are stored."""
    name = text.strip(_PADDING)
    return name if name.isascii() else unicodedata.normalize("NFC", _FIXED_SPACE.sub(" ", name))


def as_keyword(text: str) -> str:
    """A label without regard to letter case, character width or the kind of dash."""
    name = as_name(text)
    if not name.isascii():
        name = unicodedata.normalize("NFKC", name).translate(_SIGNS)
    return name.casefold()


def as_key(text: str) -> str:
    """Only the letters and digits of a label: ``Home Team`` and ``home_team`` are one key."""
    if text.isascii():
        return _plain_key(text, _PUNCTUATION)
    return "".join(filter(str.isalnum, as_keyword(text)))


def as_keys(texts: Sequence[str]) -> list[str]:
    """`as_key` of each text. The rows of a wide table are mostly one pass."""
    joined = "\n".join(texts)
    if joined.isascii() and joined.count("\n") == len(texts) - 1:
        return _plain_key(joined, _PUNCTUATION.replace(b"\n", b"")).split("\n")
    return list(map(as_key, texts))


def _plain_key(text: str, dropped: bytes) -> str:
    return text.encode().translate(None, dropped).decode().lower()


def parse_number(text: str, decimal: str | None = None) -> float | None:
    """A finite number such as ``-1.5e3``, ``0,5``, ``1 200``, ``2/3`` or ``55%`` (55); else None.

    Only the likes of ``1,234`` and ``1.234`` depend on `decimal`, the file's decimal mark.
    Where that is unknown, the first is refused and the second has a decimal point.
    """
    plain = text if decimal != "," and _is_plain(text) else plain_number(text, decimal)
    if plain is None:
        return None
    above, slash, below = plain.partition("/")
    if slash:
        return int(above) / int(below) if int(below) else None
    try:
        number = float(plain)
    except ValueError:
        return None
    return number if math.isfinite(number) and "_" not in plain else None


def parse_numbers(texts: Sequence[str], decimal: str | None) -> list[float | None]:
    """`parse_number` of each text, except that those which spell NaN or infinity give that."""
    if decimal == "," or "_" in "".join(texts):
        return [parse_number(text, decimal) if text else None for text in texts]
    # A table has a million cells, and nearly all are plain. Only the rest need more care.
    numbers: list[float | None] = []
    remaining = iter([text or "nan" for text in texts])
    while len(numbers) < len(texts):
        try:
            numbers.extend(map(float, remaining))
        except ValueError:
            numbers.append(parse_number(texts[len(numbers)], decimal))
    return numbers


def plain_number(text: str, decimal: str | None) -> str | None:
    """What `parse_number` takes, respelt as Python would: no groups, and a decimal point.

    Other text gives None, or text that is still no number.
    """
    if not text.isascii():
        if any(unicodedata.category(c) == "No" for c in text) and len(text.strip()) > 1:
            return None  # normalising would turn 1½ into 11/2, and 2² into 22
        text = as_keyword(text)
    text = text.strip().removesuffix("%").rstrip()
    if "/" in text:
        parts = _FRACTION.fullmatch(text)
        return f"{parts[1]}/{parts[2]}" if parts else None
    if grouped := _GROUPED.fullmatch(text):
        either = _EITHER_MARK.fullmatch(text)
        if either and decimal is None and either[1] == ",":
            return None
        if not either or either[1] != (decimal or "."):
            text = text.replace(grouped[1], "")
    return text.replace(",", ".")


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The decimal mark that the unambiguous numbers among `texts` agree on, if there is one."""
    marks: set[str] = set()
    for text in texts:
        if "." in marks and "," not in text:
            continue
        mark = "," if text.rfind(",") > text.rfind(".") else "."
        if mark not in marks and text.count(mark) == 1:
            bare = text.strip().removesuffix("%").rstrip()
            if not _EITHER_MARK.fullmatch(bare) and parse_number(bare) is not None:
                marks.add(mark)
    return marks.pop() if len(marks) == 1 else None


def parse_record(text: str) -> tuple[int, ...] | None:
    """The two or three counts of ``3-1`` or ``2-2-0 (50%)``; else None."""
    record = _RECORD.fullmatch(as_keyword(text))
    return tuple(int(count) for count in record.groups() if count) if record else None
