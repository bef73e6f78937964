"""Typed settings: unknown keys and wrong values are refused by name."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from benign_overfitting.errors import InputError


def _distinct[T](values: list[T]) -> list[T]:
    if len(set(values)) < len(values):
        raise ValueError("a value is listed twice")
    return sorted(values)  # type: ignore[type-var]


def _number(value: Any) -> Any:
    """YAML reads ``1e5`` as text, and ``yes`` as true, which would pass for 1."""
    if value is True:
        raise ValueError("it must be a number, not true")
    with suppress(ValueError):
        if isinstance(value, str) and "e" in value.lower():
            return float(value)
    return value


Whole = Annotated[int, BeforeValidator(_number)]
Count = Annotated[Whole, Field(ge=1)]
Seed = Annotated[Whole, Field(ge=0)]
Positive = Annotated[float, Field(gt=0), BeforeValidator(_number)]
Noise = Annotated[float, Field(ge=0), BeforeValidator(_number)]
type Values[T] = Annotated[list[T], Field(min_length=1), AfterValidator(_distinct)]


class Strict(BaseModel):
    """Frozen settings that take no key beyond their own."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class Style(Strict):
    """A matplotlib style ``file``, a ``width`` in inches, and whether figures have a ``title``."""

    file: str | None = None
    width: Annotated[float, Field(ge=2, le=40)] | None = None
    title: bool = True

    @property
    def drawing_options(self) -> dict[str, Any]:
        """What a picture's recipe holds: the file's text, so that an edit to it is seen."""
        if not self.model_dump(exclude_defaults=True):
            return {}
        try:
            sheet = Path(self.file).read_text(encoding="utf-8-sig") if self.file else ""
        except (OSError, UnicodeError) as error:
            raise InputError(f"the style file cannot be read: {error}") from error
        return {"style": {"sheet": sheet, "width": self.width, "title": self.title}}


def validated[M: BaseModel](model: type[M], values: Mapping[str, Any], what: str) -> M:
    """``values`` as a ``model``, or an error with a line for each fault in ``what``."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        faults = [f"invalid {what}:"]
        for fault in error.errors():
            place = ".".join(str(part) for part in fault["loc"])
            text = fault["msg"].removeprefix("Value error, ")
            if fault["type"] == "extra_forbidden":
                text = "unknown key"
            elif fault["type"] not in ("value_error", "missing"):
                text += f", not {fault['input']!r}"
            faults.append(f"  {place}: {text}" if place else f"  {text}")
        raise InputError("\n".join(faults)) from None
