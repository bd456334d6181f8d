"""Kernels that find the cells in a block of tidy CSV or JSON, and number the distinct ones.

A block comes as `data`, its bytes, and as `words`, the eight bytes from each position as one
little-endian integer. `STOP` follows its `size` bytes, so that no search needs a test for the end.
A span is a cell's start and stop. The splitters take whole rows until one is cut short or at fault,
and return how many bytes they took.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from interplay.core.arrays import Ints
from interplay.core.jit import kernel

type Bytes = NDArray[np.uint8]
type Spans = NDArray[np.int32]

STOP = b'\n"' + bytes(14)
TAB, FEED, RETURN, SPACE, QUOTE, BACKSLASH, COMMA, COLON = b'\t\n\r "\\,:'
OPEN_OBJECT, CLOSE_OBJECT, OPEN_ARRAY, CLOSE_ARRAY = b"{}[]"
PLUS, MINUS, POINT, ZERO, SMALL_E, SMALL_U = b"+-.0eu"
LOWER_CASE = 0x20
ESCAPED, HEXADECIMAL, DIGIT = (
    np.isin(np.arange(256), list(members))
    for members in (b'"\\/bfnrt', b"0123456789abcdefABCDEF", b"0123456789")
)
TRUE, FALSE, NULL, NAN, INF, INFINITY = (
    int.from_bytes(word, "little") for word in b"true false null nan inf infinity".split()
)
ONES = 0x0101_0101_0101_0101
HIGH_BITS = 0x8080_8080_8080_8080 - 2**64
SCRAMBLE = 0x9E37_79B9_7F4A_7C15 - 2**64
# What may come next in JSON.
A_VALUE, A_KEY, A_COLON, AN_END = range(4)
MOST_DEPTH = 60

# Nothing here allocates, and counting references to the arrays would cost more than the work.
bare_kernel = kernel(_nrt=False)
inner_kernel = kernel(_nrt=False, no_cpython_wrapper=True, forceinline=True)


@inner_kernel
def _word(words: Ints, at: int) -> int:
    # Unsigned, the position needs no test for an index from the end.
    return words[np.uint64(at)]  # type: ignore[no-any-return]


@inner_kernel
def _find(words: Ints, at: int, mark: int, other: int, below: int) -> int:
    """The first position from `at` whose byte is `mark` or `other`, or is less than `below`."""
    while True:
        word = _word(words, at)
        a, b = word ^ mark * ONES, word ^ other * ONES
        # A byte borrows, and so gains its high bit, only if it is less than what is taken from it.
        found = ((a - ONES) & ~a | (b - ONES) & ~b | (word - below * ONES) & ~word) & HIGH_BITS
        if found:
            return at + (trailing_zeros(found) >> 3)  # type: ignore[no-any-return]
        at += 8


@inner_kernel
def _head(words: Ints, at: int, length: int) -> int:
    """The first `length` bytes from `at`, which are fewer than eight."""
    return _word(words, at) & (1 << 8 * length) - 1


@bare_kernel
def split_delimited(
    data: Bytes, words: Ints, size: int, separator: int, named: int, slots: Ints, spans: Spans
) -> tuple[int, int]:
    """Split rows as the `csv` module does, but allow spaces after a closing quotation mark.

    Args:
        data, words, size: The block.
        separator: The byte between cells.
        named: How many cells a row must have. Any beyond those in `slots` must be empty.
        slots: For each column, its index in `spans`, or -1 if it is not wanted.
        spans: Shape ``(wanted, room, 2)``. Receives the cells, with their quotation marks.

    Returns:
        The bytes taken, and the rows among them that are not empty.
    """
    at = taken = rows = column = filled = 0
    while rows < spans.shape[1]:
        while data[at] == SPACE:
            at += 1
        start = at
        if data[at] == QUOTE:
            while data[at] == QUOTE and at < size:
                at = _find(words, at + 1, QUOTE, QUOTE, 0) + 1
            stop = at
            while data[at] == SPACE:
                at += 1
        else:
            at = _find(words, at, separator, separator, RETURN + 1)
            while data[at] != separator and data[at] != FEED and data[at] != RETURN:
                at = _find(words, at + 1, separator, separator, RETURN + 1)
            stop = at
        if at >= size or (column >= len(slots) and stop > start):
            break
        if column < len(slots) and slots[column] >= 0:
            spans[slots[column], rows, 0], spans[slots[column], rows, 1] = start, stop
        column, filled, end = column + 1, filled + stop - start, data[at]
        at += 1
        if end != separator:
            if (end != FEED and end != RETURN) or (filled and column < named):
                break
            taken, rows, column, filled = at, rows + (filled > 0), 0, 0
    return taken, rows


@inner_kernel
def _string_end(data: Bytes, words: Ints, at: int) -> int:
    """The position after the JSON string that opens at `at`, or -1."""
    while True:
        at = _find(words, at + 1, QUOTE, BACKSLASH, SPACE)
        if data[at] != BACKSLASH:
            return at + 1 if data[at] == QUOTE else -1
        at += 1
        if data[at] == SMALL_U:
            for digit in range(at + 1, at + 5):
                if not HEXADECIMAL[data[digit]]:
                    return -1
        elif not ESCAPED[data[at]]:
            return -1


@inner_kernel
def _digits_end(data: Bytes, at: int) -> int:
    while DIGIT[data[at]]:
        at += 1
    return at


@inner_kernel
def _bare_end(data: Bytes, words: Ints, at: int) -> int:
    """The position after the number or keyword at `at`, or -1. C's `nan` and `inf` count too."""
    if _head(words, at, 4) == TRUE or _head(words, at, 4) == NULL:
        return at + 4
    if _head(words, at, 5) == FALSE:
        return at + 5
    at += 1 if data[at] == MINUS else 0
    if not DIGIT[data[at]]:
        word = _word(words, at) | LOWER_CASE * ONES
        if word == INFINITY:
            return at + 8
        return at + 3 if word & 0xFF_FFFF in (NAN, INF) else -1
    at = at + 1 if data[at] == ZERO else _digits_end(data, at)
    if data[at] == POINT and DIGIT[data[at + 1]]:
        at = _digits_end(data, at + 1)
    if data[at] | LOWER_CASE == SMALL_E:
        at += 2 if data[at + 1] == PLUS or data[at + 1] == MINUS else 1
        return _digits_end(data, at) if DIGIT[data[at]] else -1
    return at


@bare_kernel
def split_json(
    data: Bytes, words: Ints, size: int, outer: int, state: Ints, spans: Spans, owners: Spans
) -> tuple[int, int]:
    """Check JSON and find the members of its records. A comma may trail the last of any list.

    Args:
        data, words, size: The block.
        outer: 1 if an array holds the records, and 0 if each is on a line.
        state: The depth and what may come next, from block to block. Zeros at the start and, for
            the depth, at the end.
        spans: Shape ``(2, room, 2)``. Receives each member's key and value.
        owners: Receives the index of each member's record, among those that have members.

    Returns:
        The bytes taken, and the members among them.
    """
    depth, expected = state[0], state[1]
    at = taken = members = kept = records = 0
    objects = 0  # a bit for each level, the innermost lowest: whether it is an object
    while 0 <= at < size:
        start, byte = at, data[at]
        at += 1
        if expected == A_KEY and byte == QUOTE:
            at, expected = _string_end(data, words, start), A_COLON
            if depth == outer + 1:
                if members == len(owners):
                    break
                spans[0, members, 0], spans[0, members, 1], owners[members] = start, at, records
                members += 1
        elif expected == A_COLON and byte == COLON:
            expected = A_VALUE
        elif expected == AN_END and byte == COMMA and depth:
            expected = A_KEY if objects & 1 else A_VALUE
        elif byte in (SPACE, TAB):
            pass
        elif byte in (FEED, RETURN):
            if not outer:
                if depth:
                    break
                expected = A_VALUE
        elif depth and byte == (CLOSE_OBJECT if objects & 1 else CLOSE_ARRAY):
            if expected != AN_END and expected != (A_KEY if objects & 1 else A_VALUE):
                break
            depth, objects, expected = depth - 1, objects >> 1, AN_END
            if depth == outer + 1:
                spans[1, members - 1, 1] = at
        elif expected == A_VALUE and depth < MOST_DEPTH:
            if depth <= outer and byte != (OPEN_OBJECT if depth == outer else OPEN_ARRAY):
                break
            is_member = depth == outer + 1
            if byte == QUOTE:
                at, expected = _string_end(data, words, start), AN_END
            elif byte == OPEN_OBJECT:
                depth, objects, expected = depth + 1, 2 * objects + 1, A_KEY
            elif byte == OPEN_ARRAY:
                depth, objects = depth + 1, 2 * objects
            else:
                at, expected = _bare_end(data, words, start), AN_END
            if is_member:
                spans[1, members - 1, 0], spans[1, members - 1, 1] = start, at
        else:
            break
        if depth <= outer:
            taken, kept, records = at, members, records + (members > kept)
            state[0], state[1] = depth, expected
    return taken, kept


@bare_kernel
def number_spans(
    data: Bytes, words: Ints, spans: Spans, joiner: int, table: Spans, codes: Ints, joined: Bytes
) -> tuple[int, int]:
    """Give spans with the same bytes the same code, counting from 0.

    Args:
        data, words: The block.
        spans: Shape ``(cells, 2)``.
        joiner: The byte to put after each distinct cell in `joined`.
        table: A hash table, all -1. Its length is a power of 2, and more than that of `spans`.
        codes: Receives each cell's code.
        joined: Receives the distinct cells, in order of code.

    Returns:
        The number of codes, and of bytes in `joined`.
    """
    count, used, last = 0, 0, len(table) - 1
    for cell in range(len(spans)):
        start, length = spans[cell, 0], spans[cell, 1] - spans[cell, 0]
        whole = length & ~7
        tail = _head(words, start + whole, length & 7)
        digest, offset = tail + length, 0
        while offset < whole:
            digest *= SCRAMBLE
            digest, offset = digest ^ digest >> 29 ^ _word(words, start + offset), offset + 8
        slot = (digest ^ digest >> 32) * SCRAMBLE >> 40 & last
        twin = table[np.uint64(slot)]
        while twin >= 0:
            other, offset = spans[np.uint64(twin), 0], 0
            if spans[np.uint64(twin), 1] - other == length:
                while offset < whole and _word(words, start + offset) == _word(
                    words, other + offset
                ):
                    offset += 8
                if offset == whole and tail == _head(words, other + whole, length & 7):
                    break
            slot = slot + 1 & last
            twin = table[np.uint64(slot)]
        if twin >= 0:
            codes[cell] = codes[np.uint64(twin)]
            continue
        table[slot], codes[cell] = cell, count
        for offset in range(length):
            joined[used + offset] = data[start + offset]
        joined[used + length] = joiner
        count, used = count + 1, used + length + 1
    return count, used
