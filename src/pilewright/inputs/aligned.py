"""Text whose columns are parted by spaces, in which a blank cell is known by its position."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

Cells = tuple[str, ...]
Token = re.Match[str]

_PHRASE = re.compile(r"\S+(?: \S+)*")
_WORD = re.compile(r"\S+")
_NAME = re.compile(r"\S+(?: ?[(\[][^()\[\]]*[)\]])?")
"""A word, with any unit in brackets after it."""
_NUMBER = re.compile(r"[-+]?[\d.,]*\d\.?(?:[eE][-+]?\d+)?")
_NO_NUMBERS = re.compile(r"[^-+\d.,eE ]")
_STATEMENT = re.compile(r"\s[:=]|[:=]\s")
_RULE = re.compile(r"\s*[-=_*]{4}[-=_*+ ]*")
_COMMENT_SIGN = re.compile(r"^\s*[#%!*](?=\s*[^\W\d])")
_LINES_TRIED = 100
_ROWS_SAMPLED = 300


@dataclass(frozen=True)
class _Column:
    """Where a column's values start and end in their lines, and the span of all that it holds."""

    starts: frozenset[int]
    ends: frozenset[int]
    left: int
    right: int

    def overlap(self, token: Token) -> int:
        """How many places a token shares with the column. It is negative if they lie apart."""
        return min(token.end(), self.right) - max(token.start(), self.left)

    def lines_up(self, token: Token) -> bool:
        return not self.starts or token.start() in self.starts or token.end() in self.ends


def split_aligned(lines: Sequence[str], score: Callable[[Cells], int]) -> list[Cells]:
    """The cells of each line. `score` says how much some cells look like the table's header.

    A row that lacks a value is left short unless its other values line up with their columns.
    """
    unfinished = bool(lines) and not lines[-1].endswith(("\n", "\r"))
    lines = [line.expandtabs().rstrip() for line in lines]
    lines = ["" if _RULE.fullmatch(line) else line for line in lines]
    filled = islice((at for at, line in enumerate(lines) if line), _LINES_TRIED)
    headers = {
        at: _header(lines[at], score)
        for at in filled
        if not _STATEMENT.search(lines[at]) and _NO_NUMBERS.search(lines[at])
    }
    if not headers:
        return [tuple(line.split()) for line in lines]
    top = max(headers, key=lambda at: score(_texts(headers[at])))
    body = [line for line in lines[top + 1 : top + _ROWS_SAMPLED] if line]
    names, columns = _layout(_uncommented(lines[top]), headers[top], body, score)

    rows = []
    for at, line in enumerate(lines[:top]):
        stacked = at >= top - 2 and at in headers and len(_PHRASE.findall(line)) > 1
        cells = (stacked and _placed(line, columns)) or tuple(line.split())
        # As a comment, a line of a key or a title cannot be taken for the header.
        rival = _STATEMENT.search(line) or score(cells) >= 2
        rows.append((f"# {line.strip()}",) if rival and not stacked else cells)
    rows.append(names)
    for line in lines[top + 1 :]:
        rows.append(names if line == lines[top] else _row(line, len(names), columns))
    if unfinished and rows[-1][-1:] == ("",) and not _NO_NUMBERS.search(lines[-1]):
        rows[-1] = tuple(lines[-1].split())  # It may be cut off, so it stays short.
    return rows


def _texts(tokens: Sequence[Token]) -> Cells:
    return tuple(token[0] for token in tokens)


def _uncommented(line: str) -> str:
    return _COMMENT_SIGN.sub(lambda sign: " " * len(sign[0]), line)


def _header(line: str, score: Callable[[Cells], int]) -> list[Token]:
    """A line's names, parted by two spaces or by one, whichever makes the better header."""
    readings = (list(pattern.finditer(_uncommented(line))) for pattern in (_PHRASE, _NAME))
    return max(readings, key=lambda tokens: score(_texts(tokens)))


def _layout(
    line: str, names: list[Token], body: Sequence[str], score: Callable[[Cells], int]
) -> tuple[Cells, list[_Column]]:
    """The names of the columns, and their places if the table is aligned."""
    numeric = [list(_WORD.finditer(row)) for row in body if not _NO_NUMBERS.search(row)]
    width = max(map(len, numeric), default=0)
    columns = _columns([tokens for tokens in numeric if len(tokens) == width])
    if not any("  " in row.strip() for row in body):
        return _texts(names), []
    apart = all(first.right < second.left for first, second in pairwise(columns))
    if width != len(names):
        # Names of several words may stand a single space apart, each over its values.
        joined = max(_names_over(line, columns) if apart else [()], key=score)
        if joined and all(joined) and score(joined) >= score(_texts(names)):
            return joined, columns
        blank = frozenset[int]()
        return _texts(names), [_Column(blank, blank, *name.span()) for name in names]
    widened = [
        _Column(each.starts, each.ends, min(each.left, name.start()), max(each.right, name.end()))
        for each, name in zip(columns, names, strict=True)
    ]
    under_names = all(first.right <= second.left for first, second in pairwise(widened))
    return _texts(names), widened if under_names else columns if apart else []


def _names_over(line: str, columns: Sequence[_Column]) -> list[Cells]:
    """A header cut where its columns end, and cut where they start, if no word is cut in two."""
    readings: list[Cells] = [()]
    for cuts in ([each.right for each in columns[:-1]], [each.left for each in columns[1:]]):
        names = [line[start:end].strip() for start, end in pairwise([0, *cuts, len(line)])]
        whole_words = all(" " in line[cut - 1 : cut + 1] for cut in cuts)
        if columns and whole_words and not any("  " in name for name in names):
            readings.append(tuple(names))
    return readings


def _columns(full_rows: Sequence[Sequence[Token]]) -> list[_Column]:
    columns = []
    for tokens in zip(*full_rows, strict=True):
        starts = frozenset(token.start() for token in tokens)
        ends = frozenset(token.end() for token in tokens)
        columns.append(_Column(starts, ends, min(starts), max(ends)))
    return columns


def _row(line: str, width: int, columns: Sequence[_Column]) -> Cells:
    words = tuple(line.split())
    if not words or (len(words) == width and not _NO_NUMBERS.search(line)):
        return words
    phrases = tuple(_PHRASE.findall(line))
    return phrases if len(phrases) == width else _placed(line, columns) or words


def _placed(line: str, columns: Sequence[_Column]) -> Cells:
    """A line's cells by their position, or none if a number does not plainly fall in one column."""
    if not columns:
        return ()
    cells = [""] * len(columns)
    at, text_end = 0, -2
    for token in _WORD.finditer(line):
        is_number = bool(_NUMBER.fullmatch(token[0]))
        overlaps = [column.overlap(token) for column in columns]
        nearest = overlaps.index(max(overlaps))
        goes_on = token.start() == text_end + 1
        if not goes_on or (is_number and overlaps[nearest] > 0):
            at = nearest
        in_doubt = cells[at] or not columns[at].lines_up(token) or sum(n > 0 for n in overlaps) > 1
        if is_number and in_doubt and not goes_on:
            return ()
        cells[at] = f"{cells[at]} {token[0]}".strip()
        text_end = -2 if is_number and not goes_on else token.end()
    return tuple(cells)
