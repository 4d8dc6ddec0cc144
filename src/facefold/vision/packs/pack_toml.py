"""What a `pack.toml` may say. Every key is checked, so that a slip is never a worse grouping.

A field's description is what its error says that it must be.
"""

import math
import tomllib
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, ValidationError, model_validator

from facefold.errors import ModelError
from facefold.vision.packs.pack import Description, DetectorKind, Preprocessing

_ANY_CASE = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
_ONE_OR_THREE = BeforeValidator(lambda value: value if isinstance(value, list) else [value] * 3)
_THREE = Field(min_length=3, max_length=3)

_Number = Annotated[float, Field(ge=-1e6, le=1e6)]
_Point = Annotated[list[_Number], Field(min_length=2, max_length=2)]
_Landmarks = Annotated[list[_Point], Field(min_length=5, max_length=5)]
_FileName = Annotated[str, Field(pattern=r"^[^\x00]+$")]


class _Table(BaseModel, extra="forbid", strict=True):
    pass


class _Detector(_Table):
    kind: Annotated[DetectorKind, _ANY_CASE] = Field(description='"yunet" or "scrfd" or "mtcnn"')
    file: _FileName = Field("", description="a file name in quotes")
    files: Annotated[list[_FileName], _THREE] = Field(
        [], description="the three file names of P-Net, R-Net and O-Net"
    )

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        key = "files" if self.kind == "mtcnn" else "file"
        if self.model_fields_set != {"kind", key}:
            raise ModelError(f'for "{self.kind}", [detector] takes kind, {key} and no other key')
        return self


class _Embedder(_Table):
    file: _FileName = Field(description="a file name in quotes")
    align: Annotated[Literal["arcface", "box"] | _Landmarks, _ANY_CASE] = Field(
        description='"arcface" or "box" or five [x, y] points'
    )
    margin: float = Field(0.0, ge=0, description="a number of pixels, from 0 up to the size")
    size: float = Field(
        ge=16, le=1024, multiple_of=1, description="a whole number of pixels from 16 to 1024"
    )
    channels: Annotated[Literal["rgb", "bgr"], _ANY_CASE] = Field(description='"rgb" or "bgr"')
    mean: Annotated[list[_Number], _THREE, _ONE_OR_THREE] = Field(
        description="one number, or three in the order of the channels"
    )
    std: Annotated[list[_Number], _THREE, _ONE_OR_THREE] = Field(
        description="one number, or three in the order of the channels"
    )
    mirror: bool = Field(False, description="true or false")
    match_distance: float = Field(
        gt=0, lt=2, description="a cosine distance: a bare number above 0 and below 2"
    )

    @model_validator(mode="after")
    def _check_units(self) -> Self:
        if self.margin and self.align != "box":
            raise ModelError('margin in [embedder] goes only with align = "box"')
        if self.margin >= self.size:
            raise ModelError("margin in [embedder] must be from 0 up to the size, and below it")
        if min(self.std) < 1:
            raise ModelError(
                "std in [embedder] must be 1 or more, as pixels run from 0 to 255 "
                "(multiply 0.5 by 255)"
            )
        if isinstance(self.align, list) and math.dist(*self.align[:2]) < 2:
            raise ModelError("align in [embedder] must be in pixels of the crop, the eyes first")
        return self


class _PackToml(_Table):
    detector: _Detector = Field(description="a table under the heading [detector]")
    embedder: _Embedder = Field(description="a table under the heading [embedder]")


def parse(data: bytes) -> Description:
    try:
        document = tomllib.loads(data.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise ModelError("it is not UTF-8 text, as TOML must be: save it as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise ModelError(f"it is not valid TOML: {error}") from error
    try:
        pack = _PackToml.model_validate(document)
    except ValidationError as error:
        raise ModelError(_in_plain_words(error, document)) from None
    detector, embedder = pack.detector, pack.embedder
    steps = embedder.model_dump(exclude={"file", "match_distance"})
    return Description(
        detector.kind,
        tuple(detector.files or [detector.file]),
        embedder.file,
        Preprocessing.from_lists(steps | {"size": round(embedder.size)}),
        embedder.match_distance,
    )


def _in_plain_words(error: ValidationError, document: dict[str, Any]) -> str:
    # A misspelt key is also a missing one, and the misspelling is the cause.
    problem = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    key, *deeper = map(str, problem["loc"])
    table: Any = _PackToml
    where, values = "the file", document
    if deeper:
        table, where, values = table.model_fields[key].annotation, f"[{key}]", values[key]
        key = deeper[0]
    if key not in table.model_fields:
        return f"{where} has an unknown key {key!r}; it takes {', '.join(table.model_fields)}"
    if key not in values:
        return f"{where} lacks {key!r}"
    try:
        found = repr(values[key])[:80]
    except (ValueError, RecursionError):
        found = "a value too large to show"
    return f"{key} in {where} must be {table.model_fields[key].description}, not {found}"
