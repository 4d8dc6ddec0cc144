"""Phrases that commands, pages and figures share."""


def count(number: int, one: str, many: str | None = None) -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def size_in_words(size: int) -> str:
    scale, unit = (1e9, "GB") if size >= 1e9 else (1e6, "MB") if size >= 1e6 else (1e3, "kB")
    return f"{size / scale:,.1f} {unit}"


def clock(seconds: float) -> str:
    """A time in a video: 0:07, or 1:02:07."""
    minutes, second = divmod(int(seconds), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{second:02}"
        if minutes >= 60
        else f"{minutes}:{second:02}"
    )


def within_file(time: float | None, page: int) -> str:
    """What follows a file's name to say where in it a face is."""
    return f" at {clock(time)}" if time is not None else f" on page {page}" if page > 1 else ""


def name_or_number(name: str | None, person: int | None, *, title: bool = False) -> str:
    """What a person is called: in a sentence, or as the `title` of a page or a folder."""
    return name or f"{'Person' if title else 'person'} {person}"
