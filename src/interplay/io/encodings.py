"""Text that is not UTF-8. The readers take only that, so they are given a copy."""

import codecs
import contextlib
import io
import itertools
import re
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

lazy import chardet

from interplay.core.errors import InputError, quote
from interplay.core.limits import check_limit
from interplay.io.files import HEAD_BYTES, MAX_HELD_BYTES, Scratch, open_unmarked

WESTERN, DOS = "cp1252", "cp850"
# What spreadsheets and shells write. The full list holds many more lookalikes.
CODE_PAGES = (
    *(WESTERN, "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("cp932", "cp949", "gb18030", "cp950", "mac-roman", DOS),
)
WIDE = ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
# How far a reading must outscore every other. Western files are much the commonest.
WESTERN_LEAD, OTHER_LEAD = 1.25, 5
FEW_NAMES, MOST_WORDS = 5, 100_000
# Every byte of a two-byte character is at least 0x40, so lower ones end a word in any code page.
_WORD_ENDS = bytes.maketrans(bytes(range(0x40)), b" " * 0x40)
# The no-break space of Windows, which tidying drops from a name, is á in DOS.
_SPACE_OR_LETTER = b"\xa0"
_SPELT_WITH_IT = re.compile("[A-Za-z]á(?![A-Z0-9á])|á[a-z]")


def check_encoding(encoding: str | None) -> None:
    """Refuse a name that is no encoding of text."""
    try:
        if encoding is not None:
            "a".encode(encoding)
    except LookupError, TypeError, ValueError:
        raise InputError(
            f"There is no encoding {quote(encoding)}. Give one such as cp1252, cp1251 or gb18030."
        ) from None


def read_as_utf8[T](
    path: Path,
    scratch: Scratch,
    encoding: str | None,
    read: Callable[[Path], T],
    names: Callable[[T], Iterable[str]],
) -> tuple[T, list[str]]:
    """Call `read` on a text file, or on a copy in UTF-8; add a note if its code page was inferred.

    A file does not say which code page it is in. Where that stays in doubt and would change how
    the `names` of the result are spelt, the user is asked for `encoding`.
    """
    with path.open("rb") as stream:
        head = stream.read(HEAD_BYTES)
    if (b"\0" in head or head.startswith(_MARKS)) and (wide := _ranked(head, WIDE)):
        return read(_utf8_copy(path, scratch, wide[0][0])), []
    with contextlib.suppress(UnicodeDecodeError):
        return read(path), []
    check_limit(path.stat().st_size, MAX_HELD_BYTES, "bytes of text", "Save the file as UTF-8.")
    if encoding is not None:
        return read(_utf8_copy(path, scratch, encoding)), []
    if b"\0" in head:
        raise InputError("The file is not text, nor of the format that its name gives.")
    doubted = None
    with contextlib.suppress(InputError):  # most logs have their accents in columns left unread
        result = read(_utf8_copy(path, scratch, WESTERN, errors="replace"))
        if all(map(str.isascii, plain := set(names(result)))):
            doubted = _dos_name(path, scratch, lambda copy: names(read(copy)), plain)
            if doubted is None:
                return result, []
    words = _foreign_words(path)
    if doubted and not (words := [w for w in words if not _is_ascii_but_for_spaces(w)]):
        raise _doubt(
            f"{WESTERN} for {quote(doubted.replace('á', ' '))}, {DOS} for {quote(doubted)}"
        )
    page = _code_page(words)
    result = read(_utf8_copy(path, scratch, page))
    spelt = next(itertools.filterfalse(str.isascii, names(result)), None)
    note = f"Read the text as {page}, which spells {quote(spelt)}; the option `encoding` chooses."
    return result, [note] if spelt else []


def _utf8_copy(path: Path, scratch: Scratch, encoding: str, errors: str = "strict") -> Path:
    copy = scratch.folder / f"utf8{path.suffix}"
    try:
        with (
            io.TextIOWrapper(open_unmarked(path), encoding, errors, newline="") as text,
            copy.open("w", encoding="utf-8", newline="") as target,
        ):
            shutil.copyfileobj(text, target)
    except UnicodeError as error:
        remedy = "Give the right one as the option `encoding`, or save the file as UTF-8."
        if encoding in WIDE:
            remedy = "If the file is damaged or cut short, mend it and save it as UTF-8."
        reason = getattr(error, "reason", error)
        raise InputError(
            f"The text is not in the encoding {encoding}: {reason}. {remedy}"
        ) from None
    return copy


def _dos_name(
    path: Path, scratch: Scratch, names: Callable[[Path], Iterable[str]], plain: set[str]
) -> str | None:
    """A name that may have an á where the Western reading, `plain`, has dropped a space.

    It is a space if it ends each of many names, or if the same name also comes without it.
    """
    with path.open("rb") as stream:
        if not any(_SPACE_OR_LETTER in block for block in iter(lambda: stream.read(1 << 20), b"")):
            return None
    with contextlib.suppress(InputError):
        spelt = set(names(_utf8_copy(path, scratch, DOS)))
        padded = len(spelt) > FEW_NAMES and all(name.endswith("á") for name in spelt)
        if len(spelt) == len(plain) and not padded:
            return min(filter(_SPELT_WITH_IT.search, spelt), default=None)
    return None


def _is_ascii_but_for_spaces(word: bytes) -> bool:
    return word.replace(_SPACE_OR_LETTER, b"").isascii()


def _foreign_words(path: Path) -> list[bytes]:
    """The distinct words that are not ASCII. In a whole log, repeats and English drown them."""
    words: set[bytes] = set()
    with open_unmarked(path) as stream:
        while len(words) < MOST_WORDS and (block := stream.read(1 << 20) + stream.readline()):
            words.update(itertools.filterfalse(bytes.isascii, block.translate(_WORD_ENDS).split()))
    return sorted(words)


def _ranked(data: bytes, encodings: Iterable[str]) -> list[tuple[str, float]]:
    """The encodings that fit, with their scores, best first."""
    found = chardet.detect_all(
        data,
        ignore_threshold=True,
        include_encodings=encodings,
        compat_names=False,
        no_match_encoding=None,
    )
    return [(each["encoding"], each["confidence"]) for each in found if each["encoding"]]


def _code_page(words: list[bytes]) -> str:
    """The code page that clearly spells the words best. Otherwise an error shows the choice."""
    _refuse_mixture(words)
    sample = b"\n".join([b"", *words, b""])
    readings: dict[str, tuple[str, float]] = {}  # code pages that agree make one reading
    for page, score in _ranked(sample, CODE_PAGES):
        with contextlib.suppress(UnicodeDecodeError):
            readings.setdefault(sample.decode(page), (page, score))
    pages, scores = [page for page, _ in readings.values()], [s for _, s in readings.values()]
    is_western = next(iter(readings), None) == sample.decode(WESTERN, "replace")
    lead = WESTERN_LEAD if is_western else OTHER_LEAD
    if pages and scores[0] >= lead * max(scores[1:], default=0):
        return WESTERN if is_western else pages[0]
    raise _doubt(_choices(words, pages))


def _doubt(choices: str) -> InputError:
    return InputError(
        "The file is not UTF-8, and does not say which encoding it is in. Save it as UTF-8, or "
        f"give the option `encoding`: {choices}."
    )


def _refuse_mixture(words: list[bytes]) -> None:
    """Files joined end to end may differ in encoding, which would split an agent in two."""
    for word in words:
        # One or two characters of an East Asian code page can pass for UTF-8.
        if (len(word) > 4 or word[:1].isalpha()) and word.decode(errors="ignore").encode() == word:
            others = (each.decode(errors="replace") for each in words)
            other = next((f", and not {quote(w[:40])}" for w in others if "\ufffd" in w), "")
            raise InputError(
                f"Only part of the file is UTF-8, such as {quote(word.decode()[:40])}{other}. Save "
                "all its parts as UTF-8. If it is all in one code page, give the option `encoding`."
            )


def _choices(words: list[bytes], pages: list[str]) -> str:
    """The Western code page and the likeliest ones, each with its spelling of a telling word."""
    pages = [WESTERN, *pages[:3]]
    word = max(words[:1000], key=lambda word: len({word.decode(p, "replace") for p in pages}))
    spellings: dict[str, str] = {}
    for page in pages:
        spellings.setdefault(word.decode(page, "replace")[:40], page)
    return ", ".join(f"{page} for {quote(spelt)}" for spelt, page in spellings.items())
