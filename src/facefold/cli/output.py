"""Printing. Results go to standard output, the rest to standard error, and text stays text."""

import csv
import json
import os
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import fields, is_dataclass
from datetime import date
from functools import partial
from typing import Annotated, TextIO

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
AsCsv = Annotated[bool, typer.Option("--csv", help="Print CSV.")]

# Control characters, and the marks that reorder a line of text.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_STEERING = re.compile("(?!\r?\n|\t)[\x00-\x1f\x7f-\x9f]")
"""Those that a file of CSV has no use for. It may yet be shown in a terminal."""
_RAW_BYTES = re.compile("[\udc80-\udcff]")
_SETTING = re.compile(r'`([a-z_]+)=(True|False|\.\.\.|"[\w-]+"|\d[\d.e+-]*|inf)`')
_FLAGS = {"kind": "as"}
"""Where a flag is not named after its setting."""
_FORMULA_START = ("=", "+", "-", "@", "\t", "\r")


def plain(value: object) -> str:
    """`value` as one line that cannot steer a terminal."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(value))


def say(line: str = "") -> None:
    print(plain(line))


def say_path(path: object) -> None:
    """For another program, a name that is not UTF-8 keeps its bytes, so that it can be opened.

    A terminal gets it quoted, as a shell takes it.
    """
    line = plain(path)
    if not _RAW_BYTES.search(line):
        print(line)
    elif sys.stdout.isatty():
        print("$'" + ascii(os.fsencode(str(path)) + b'"')[2:-2] + "'")
    else:
        sys.stdout.flush()
        sys.stdout.buffer.write(os.fsencode(line + "\n"))


def note(line: str) -> None:
    print(plain(line), file=sys.stderr)


def with_flags(message: str) -> str:
    """A message of the library's, with flags for the settings that it names."""

    def flag(found: re.Match[str]) -> str:
        name, value = _FLAGS.get(found[1], found[1]).replace("_", "-"), found[2].strip('"')
        bare = {"True": f"--{name}", "False": f"--no-{name}", "...": f"--{name}"}
        return bare.get(value, f"--{name} {value}")

    return _SETTING.sub(flag, message)


def print_json(value: object) -> None:
    print(json.dumps(value, default=_jsonable))


def _jsonable(value: object) -> object:
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return value.isoformat() if isinstance(value, date) else str(value)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns; None is an empty cell."""
    lines = [header, *(["" if cell is None else plain(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip())


def write_csv(stream: TextIO, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """CSV in which a spreadsheet takes no text for a formula, nor a terminal for a command."""
    writer = csv.writer(stream, lineterminator="\n")
    inert = partial(_inert, _UNPRINTABLE if stream.isatty() else _STEERING)
    writer.writerow(map(inert, header))
    writer.writerows(map(inert, row) for row in rows)


def _inert(escaped: re.Pattern[str], cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    text = f"'{cell}" if cell.startswith(_FORMULA_START) else cell
    return escaped.sub(lambda found: plain(found[0]), text)
