"""Commands that record decisions, take them back, or keep them in a file."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

import typer

from facefold.cli import options as opt
from facefold.cli import summaries
from facefold.cli.listing import who_is
from facefold.cli.output import AsJson, plain, print_json, print_table, say
from facefold.errors import InputError, NotFoundError
from facefold.records import Face, Person
from facefold.wording import count, name_or_number

app = typer.Typer()
backup = typer.Typer(help="Dump decisions to a JSON file, or restore them.", no_args_is_help=True)
app.add_typer(backup, name="decisions")

Faces = Annotated[list[int], typer.Argument(metavar="FACE...", help="Ids from `facefold faces`.")]
File = Annotated[Path, typer.Argument(metavar="FILE")]
SomeFaces = Annotated[list[int] | None, typer.Argument(metavar="[FACE...]")]
WholePerson = Annotated[
    str | None, typer.Option("--person", metavar="PERSON", help="All of this person's faces.")
]


def _now(person: Person) -> None:
    say(f"Done: {who_is(person)} has {count(person.faces, 'face')}.")


def _faces_or_person(faces: list[int] | None, person: str | None) -> None:
    if bool(faces) == (person is not None):
        raise typer.BadParameter("give either face ids or --person")


@app.command()
def name(
    person: opt.PersonArgument,
    name: Annotated[str, typer.Argument(metavar="NAME")],
    folder: opt.LibraryFolder = None,
) -> None:
    """Name or rename a person. A name in use merges the two."""
    with opt.open_library(folder) as library:
        _now(library.name(person, name))


@app.command()
def unname(person: opt.PersonArgument, folder: opt.LibraryFolder = None) -> None:
    """Take a person's name away. Their faces stay together."""
    with opt.open_library(folder) as library:
        library.unname(person)
    say("Done.")


@app.command()
def date(
    words: Annotated[
        list[str],
        typer.Argument(metavar="DATE PHOTOS...", help="1987, 1987-06 or 1987-06-21; then paths."),
    ],
    remove: Annotated[
        bool, typer.Option("--remove", help="Give no DATE: take the corrections away.")
    ] = False,
    folder: opt.LibraryFolder = None,
) -> None:
    """Say when photos were taken. Only the library changes."""
    when, photos = (None, words) if remove else (words[0], words[1:])
    if not photos:
        raise typer.BadParameter("after the date, give the photos or their folders")
    with opt.open_library(folder) as library:
        dated = count(library.date(when, photos), "photo")
    say(f"Done: dated {dated} {when}." if when else f"Done: removed the correction of {dated}.")


@app.command()
def born(
    person: opt.PersonArgument,
    date: Annotated[
        str | None, typer.Argument(metavar="[DATE]", help="2023, 2023-08 or 2023-08-14.")
    ] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Take the birth date away.")] = False,
    folder: opt.LibraryFolder = None,
) -> None:
    """Say when a person was born, so that no earlier face is taken for them."""
    if remove == (date is not None):
        raise typer.BadParameter("give either a date or --remove")
    with opt.open_library(folder) as library:
        report = library.born(person, date)
    now = f"was born {report.person.born}" if report.person.born else "has no birth date"
    say(f"Done: {who_is(report.person)} {now}.")
    if report.released:
        say(f"Released {count(len(report.released), 'face')} from before then.")
    if report.kept:
        say(f"Kept {count(len(report.kept), 'confirmed face')} from before then:")
        print_table(["id", "path"], ([face.id, face.path] for face in report.kept))
        ids = (str(face.id) for face in report.kept)
        reject = summaries.command("reject", *ids, *opt.library_words(folder))
        say(f"If that is someone else:  {reject}")


@app.command()
def merge(
    people: Annotated[list[str], typer.Argument(metavar="PERSON PERSON...")],
    folder: opt.LibraryFolder = None,
) -> None:
    """Make one person of several."""
    with opt.open_library(folder) as library:
        _now(library.merge(*people))


@app.command()
def split(
    faces: SomeFaces = None,
    person: Annotated[
        str | None,
        typer.Option("--person", metavar="PERSON", help="Propose the parts of a mixed person."),
    ] = None,
    accept: Annotated[
        int | None,
        typer.Option("--accept", metavar="FACE", help="Split off the part that has this face."),
    ] = None,
    name: Annotated[str | None, typer.Option("--name", help="The new person's name.")] = None,
    as_json: AsJson = False,
    folder: opt.LibraryFolder = None,
) -> None:
    """Make a new person of some faces, or find the people in a mixed one."""
    _faces_or_person(faces, person)
    if person is None and accept is not None:
        raise typer.BadParameter("--accept needs --person")
    if person is not None and accept is None and name is not None:
        raise typer.BadParameter("--name needs faces, or --accept")
    with opt.open_library(folder) as library:
        parts = [] if person is None else library.parts(person)
        if accept is not None:
            ids = ([face.id for face in part] for part in parts)
            if not (faces := next((part for part in ids if accept in part), None)):
                raise NotFoundError(f"face {accept} is in none of the parts of {person}")
        if faces:
            new = library.split(faces, name)
            print_json(new) if as_json else _now(new)
        elif as_json:
            print_json(parts)
        else:
            _propose(library.person(person or ""), parts, opt.library_words(folder))


def _propose(person: Person, parts: list[list[Face]], library: Iterable[str | Path]) -> None:
    if not parts:
        say(f"The faces of {who_is(person)} do not fall into parts.")
        return
    say(f"{who_is(person)} may be {len(parts)} people, or one at several ages:")
    rows = ([len(part), part[0].id, part[0].path] for part in parts)
    print_table(["faces", "typical face", "path"], rows)
    words = "split", "--person", f"id:{person.id}", "--accept", str(parts[-1][0].id), *library
    say(f"To make the last one a person:  {summaries.command(*words)}")


@app.command()
def assign(person: opt.PersonArgument, faces: Faces, folder: opt.LibraryFolder = None) -> None:
    """Say who some faces are. A new name makes a new person."""
    with opt.open_library(folder) as library:
        _now(library.assign(person, faces))


@app.command()
def confirm(
    faces: SomeFaces = None, person: WholePerson = None, folder: opt.LibraryFolder = None
) -> None:
    """Accept suggested names."""
    _faces_or_person(faces, person)
    with opt.open_library(folder) as library:
        library.confirm(faces) if faces else library.confirm_person(person or "")
    say("Confirmed.")


@app.command()
def reject(faces: Faces, folder: opt.LibraryFolder = None) -> None:
    """Say that some faces are not who they are shown as."""
    with opt.open_library(folder) as library:
        library.reject(faces)
    say(f"Rejected {count(len(set(faces)), 'face')}.")


@app.command()
def ignore(
    faces: SomeFaces = None, person: WholePerson = None, folder: opt.LibraryFolder = None
) -> None:
    """Hide a stranger, or something that is not a face."""
    _faces_or_person(faces, person)
    with opt.open_library(folder) as library:
        library.ignore(faces) if faces else library.ignore_person(person or "")
    say("Ignored.")


@app.command()
def unignore(
    faces: SomeFaces = None, person: WholePerson = None, folder: opt.LibraryFolder = None
) -> None:
    """Show what was ignored again."""
    _faces_or_person(faces, person)
    with opt.open_library(folder) as library:
        library.unignore(faces) if faces else library.unignore_person(person or "")
    say("No longer ignored.")


@app.command()
def draw(
    photo: Annotated[Path, typer.Argument(metavar="PHOTO")],
    person: opt.PersonArgument,
    box: Annotated[
        tuple[int, int, int, int],
        typer.Option("--box", metavar="LEFT TOP WIDTH HEIGHT", help="In the upright photo."),
    ],
    frame: Annotated[
        float,
        typer.Option(
            "--at", metavar="N", min=0, help="Seconds into a video; a TIFF's page, from 0."
        ),
    ] = 0,
    folder: opt.LibraryFolder = None,
) -> None:
    """Mark a face that the scan missed."""
    with opt.open_library(folder) as library:
        face = library.draw(photo, box, person, frame)
    say(f"Done: face {face.id} is {name_or_number(face.name, face.person)}.")


@app.command()
def cover(
    face: Annotated[int, typer.Argument(metavar="FACE")], folder: opt.LibraryFolder = None
) -> None:
    """Choose the face that stands for its person."""
    with opt.open_library(folder) as library:
        say(f"Done: face {face} stands for {who_is(library.set_cover(face))}.")


@app.command()
def answer(
    face: Annotated[int, typer.Argument(metavar="FACE")],
    other_face: Annotated[int, typer.Argument(metavar="OTHER_FACE")],
    same: Annotated[Literal["yes", "no"], typer.Argument(metavar="yes|no", case_sensitive=False)],
    folder: opt.LibraryFolder = None,
) -> None:
    """Answer a line of `suggest`. A no is remembered."""
    with opt.open_library(folder) as library:
        library.answer(face, other_face, same == "yes")
        say(f"Done: {library.history(1)[0].what}.")


@app.command()
def undo(
    steps: Annotated[int, typer.Argument(metavar="[STEPS]", min=1)] = 1,
    folder: opt.LibraryFolder = None,
) -> None:
    """Reverse the latest decisions."""
    with opt.open_library(folder) as library:
        for decision in library.undo(steps):
            say(f"Undid: {decision.what}")


@app.command()
def forget(
    target: Annotated[str, typer.Argument(metavar="PERSON_OR_PATH")],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    folder: opt.LibraryFolder = None,
) -> None:
    """Erase a person, or the photos at a path, from the library."""
    with opt.open_library(folder) as library:
        is_path = library.knows_path(target)
        try:
            person = library.person(target)
        except InputError as error:
            if is_path:
                person = None
            elif isinstance(error, NotFoundError):
                raise NotFoundError(f"{target} is no person and no path in this library") from None
            else:
                raise
        if person and is_path:
            raise InputError(f"{target} is a person and a path: write id:{person.id} or ./{target}")
        what = who_is(person) if person else f"every photo at {Path(target).absolute()}"
        question = (
            f"Erase the faces and decisions of {what} from the library? Your photos stay. "
            "This cannot be undone, and earlier decisions can no longer be undone either"
        )
        if not yes:
            typer.confirm(plain(question), abort=True, err=True)
        faces = library.forget_person(person.id) if person else library.forget_path(target)
    say(f"Erased {count(faces, 'face')}. Exported folders and sidecars are as they were.")


@backup.command()
def dump(file: File, folder: opt.LibraryFolder = None) -> None:
    """Save every decision as JSON."""
    with opt.open_library(folder) as library:
        people = library.dump_decisions(file)
    say(f"Wrote the decisions about {count(people, 'person', 'people')} to {file}.")


@backup.command()
def restore(file: File, folder: opt.LibraryFolder = None) -> None:
    """Apply a dump, before or after its photos are scanned."""
    with opt.open_library(folder, missing="create") as library:
        faces = library.restore_decisions(file)
    say(f"Restored the decisions on {count(faces, 'face')}. `facefold group` builds on them.")
