"""Phrases that commands, pages and figures share."""


def count(number: int, one: str, many: str | None = None) -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def name_or_number(name: str | None, person: int | None, *, title: bool = False) -> str:
    """What a person is called: in a sentence, or as the `title` of a page or a folder."""
    return name or f"{'Person' if title else 'person'} {person}"
