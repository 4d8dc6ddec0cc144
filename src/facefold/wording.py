"""Phrases that commands, pages and figures share."""


def count(number: int, one: str, many: str | None = None) -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def size_in_words(size: int) -> str:
    scale, unit = (1e9, "GB") if size >= 1e9 else (1e6, "MB") if size >= 1e6 else (1e3, "kB")
    return f"{size / scale:,.1f} {unit}"


def name_or_number(name: str | None, person: int | None, *, title: bool = False) -> str:
    """What a person is called: in a sentence, or as the `title` of a page or a folder."""
    return name or f"{'Person' if title else 'person'} {person}"
