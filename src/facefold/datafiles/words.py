"""Word lists: one entry a line, a column of a table, or a list in JSON."""

import json
from collections.abc import Iterable

import numpy as np

from facefold.datafiles.data import Words
from facefold.datafiles.text import one_spelling
from facefold.errors import InputError


def words(entries: Iterable[str]) -> Words:
    kept = [word for entry in entries if (word := entry.strip())]
    if not kept:
        raise InputError("it holds no words")
    return Words(np.array(kept, object))


def read_word_lines(text: str, has_header: bool | None) -> Words:
    """Each line whole, so that "New York" is one entry. A comment starts with "# "."""
    lines = (line.strip() for line in text.split("\n"))
    entries = [line for line in lines if line and line != "#" and not line.startswith("# ")]
    return words(entries[bool(has_header) :])


def read_json_words(text: str) -> Words:
    """A list of strings, alone or under the key "words"."""
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}: not valid JSON: {error.msg}") from None
    except (RecursionError, ValueError):
        raise InputError("its JSON is nested too deeply, or has too long a number") from None
    entries = value.get("words") if isinstance(value, dict) else value
    if not isinstance(entries, list):
        raise InputError('JSON must hold a list of words, alone or under the key "words"')
    for place, entry in enumerate(entries, 1):
        if not isinstance(entry, str):
            raise InputError(f"entry {place} is {json.dumps(entry)[:40]}, where a word should be")
    # Escapes can spell what `read_text` has already mended elsewhere.
    return words(map(one_spelling, entries))
