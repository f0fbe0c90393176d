"""Reads analogy and word-pair files, as they are published or as a spreadsheet saves them."""

import csv
import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from wordvane.errors import InputError
from wordvane.reading import Source, name_of, read_lines

_DELIMITERS = "\t,;"
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?")
_RATING_TITLES = re.compile("sim|score|mean|rating|human|分|相似", re.IGNORECASE)


class Section(NamedTuple):
    name: str
    questions: list[tuple[str, ...]]  # a is to b as c is to d


class Pair(NamedTuple):
    one: str
    other: str
    rating: float


class Sheet(NamedTuple):
    name: str
    rows: list[tuple[str, list[str]]]  # the place and the cells of each

    def holds_pairs(self) -> bool:
        return 2 * sum(_rating_columns(cells) != [] for _, cells in self.rows) >= len(self.rows)


def read_sheet(source: Source, encoding: str | None = None, delimiter: str | None = None) -> Sheet:
    """Without comments and empty cells. The delimiter is the one that most lines have twice."""
    lines = [
        (place, line.strip())
        for place, line in read_lines(source, encoding)
        if not line.lstrip('" ').startswith(("#", "sep="))
    ]
    votes = {
        mark: sum(line.count(mark) >= 2 for _, line in lines)
        for mark in (delimiter or "") + _DELIMITERS
    }
    best = max(votes, key=votes.__getitem__)
    rows = []
    for place, line in lines:
        cells = line.strip('"').split()
        if 2 * votes[best] >= len(lines) and best != " ":
            try:
                cells = next(csv.reader([line], delimiter=best, skipinitialspace=True))
            except csv.Error as error:
                raise InputError(f"{place}: {error}; correct that line") from error
        if cells := [cell.strip() for cell in cells if cell.strip()]:
            rows.append((place, cells))
    return Sheet(name_of(source), rows)


def sections_of(sheet: Sheet) -> list[Section]:
    """A line that starts with a colon opens a section. Titles may precede the first question."""
    sections = [Section("questions", [])]
    for place, cells in sheet.rows:
        words = cells[0].split() if len(cells) == 1 else cells
        if cells[0].startswith((":", "：")):
            if len(sections) == 1 and len(sections[0].questions) <= 1:
                sections[0].questions.clear()  # the columns' titles
            sections.append(Section(" ".join(cells).lstrip(":： "), []))
        elif len(words) == 4:
            sections[-1].questions.append(tuple(words))
        elif len(sections) > 1 or sections[0].questions[1:]:
            raise InputError(f"{place}: expected four words or ': section'; correct that line")
    if not any(section.questions for section in sections):
        raise InputError(f"{sheet.name} has no analogies; give lines of four words")
    return sections if sections[0].questions else sections[1:]


def pairs_of(sheet: Sheet) -> list[Pair]:
    """Two words, then a rating. Titles may come before the first pair."""
    numbers = [_rating_columns(cells) for _, cells in sheet.rows]
    widths = Counter(len(row[1]) for row, found in zip(sheet.rows, numbers, strict=True) if found)
    if not widths:
        raise InputError(f"{sheet.name} has no word pairs; give lines of two words and a rating")
    width = widths.most_common(1)[0][0]
    first = next(n for n, (_, cells) in enumerate(sheet.rows) if numbers[n] and len(cells) == width)
    rows = sheet.rows[first:]
    numbered = width > 3 and all(cells[0].isdecimal() for _, cells in rows)
    columns = [column for column in numbers[first] if column >= 2 + numbered]
    titles = sheet.rows[first - 1][1][::-1] if first else []  # a column of row numbers has none
    named = [c for c in columns if _RATING_TITLES.search("".join(titles[width - 1 - c :][:1]))]
    if not named and len(columns) != 1:
        raise InputError(
            f"{rows[0][0]}: cannot tell which number is the rating; keep one, or title its column "
            "'score'"
        )
    column, pairs = (named or columns)[0], []
    for place, cells in rows:
        if len(cells) != width or column not in _rating_columns(cells):
            raise InputError(f"{place}: expected two words and a rating; correct that line")
        pairs.append(Pair(cells[numbered], cells[numbered + 1], _number(cells[column])))
    return pairs


def _rating_columns(cells: Sequence[str]) -> list[int]:
    return [
        column
        for column, cell in enumerate(cells)
        if column >= 2 and _NUMBER.fullmatch(cell) and math.isfinite(_number(cell))
    ]


def _number(cell: str) -> float:
    return float(cell.replace(",", "."))
