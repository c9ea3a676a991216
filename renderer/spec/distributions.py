"""How a config declares a random quantity, and the base of the sections that hold them."""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    StringConstraints,
    ValidationInfo,
    field_validator,
    model_serializer,
    model_validator,
)

Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][\w-]{0,63}$")]
Kind = Literal[
    "constant", "uniform", "log_uniform", "normal", "poisson", "chance", "choice", "by_road_type"
]

ROAD_TYPES = ("town", "suburb", "country", "motorway", "market", "car_park")
_OTHER = "other"  # stands for the road types that are not named

_FORMS = (
    "a constant, {uniform: [a, b]}, {log_uniform: [a, b]}, {normal: [mean, sd], within: [a, b]}, "
    "{poisson: mean}, {chance: p} or {choice: {name: weight}}"
)
_ONLY_IN_A_STREET = "by_road_type is for the other keys of a street's `scene` and its things"
_NORMAL_REACH_SD = 7.0  # further than a 32-bit uniform can reach


def _number(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < 1e30:
        raise ValueError(f"{value!r} is not a finite number")
    return float(value)


def _pair(value: object, name: str) -> tuple[float, float]:
    if isinstance(value, str) or not isinstance(value, Sequence) or len(value) != 2:
        raise ValueError(f"{name} takes a list of two numbers")
    return _number(value[0]), _number(value[1])


def _interval(value: object, name: str) -> dict[str, float]:
    low, high = _pair(value, name)
    if low >= high:
        raise ValueError(f"{name} needs its first number below its second, not [{low:g}, {high:g}]")
    return {"low": low, "high": high}


def _outcome(name: object) -> float | str:
    """A choice's key. JSON turns numbers into text, so text that is a number counts as one."""
    try:
        return _number(float(name) if isinstance(name, str) else name)
    except ValueError:
        return str(name)


def _choice(weights: object) -> dict[str, Any]:
    if not isinstance(weights, Mapping):
        raise ValueError("choice takes {name: weight, ...}")
    pairs = [(_outcome(name), _number(weight)) for name, weight in weights.items()]
    if any(weight < 0 for _, weight in pairs) or not any(weight for _, weight in pairs):
        raise ValueError("choice needs weights of 0 or more, and one above 0")
    outcomes, shares = zip(*sorted(pairs, key=lambda pair: str(pair[0])), strict=True)
    numbers = [outcome for outcome, weight in pairs if isinstance(outcome, float) and weight]
    ends = {"low": min(numbers, default=0), "high": max(numbers, default=0)}
    return {"kind": "choice", "outcomes": outcomes, "weights": shares, **ends}


def _normal(written: Mapping[str, object]) -> dict[str, Any]:
    mean, sd = _pair(written["normal"], "normal")
    if sd <= 0:
        raise ValueError("normal needs an sd above 0")
    reach = [mean - _NORMAL_REACH_SD * sd, mean + _NORMAL_REACH_SD * sd]
    ends = _interval(written.get("within", reach), "within")
    if ends["low"] > mean + 4 * sd or ends["high"] < mean - 4 * sd:
        raise ValueError("within lies more than 4 sd from the mean")
    return {"kind": "normal", "mean": mean, "sd": sd, **ends}


def _by_road_type(written: object) -> dict[str, Any]:
    if not isinstance(written, Mapping):
        raise ValueError("by_road_type takes {road type: distribution, ...}")
    if unknown := set(written) - {*ROAD_TYPES, _OTHER}:
        raise ValueError(f"{unknown.pop()!r} is not one of {', '.join(ROAD_TYPES)}, {_OTHER}")
    if _OTHER not in written and (missing := [n for n in ROAD_TYPES if n not in written]):
        raise ValueError(f"by_road_type lacks {', '.join(missing)}; give each, or `{_OTHER}`")
    read = {name: _fields_of(case) for name, case in written.items()}
    cases = [Distribution.model_construct(**read.get(n) or read[_OTHER]) for n in ROAD_TYPES]
    if any(case.cases for case in cases):
        raise ValueError("by_road_type cannot hold another")
    return {
        "kind": "by_road_type",
        "low": min(case.low for case in cases),
        "high": max(case.high for case in cases),
        "outcomes": tuple(sorted({name for case in cases for name in case.names})),
        "cases": tuple(case.written() for case in cases),
    }


def _parse(written: Mapping[str, object]) -> dict[str, Any]:
    if set(written) in ({"normal"}, {"normal", "within"}):
        return _normal(written)
    match list(written.items()):
        case [("uniform" | "log_uniform" as kind, value)]:
            ends = _interval(value, kind)
            if kind == "log_uniform" and ends["low"] <= 0:
                raise ValueError("log_uniform needs numbers above 0")
            return {"kind": kind, **ends}
        case [("poisson", value)]:
            mean = _number(value)
            if not 0 <= mean <= 500:
                raise ValueError("poisson needs a mean from 0 to 500")
            high = math.ceil(mean + 8 * math.sqrt(mean) + 8)  # the tail beyond is under 2^-33
            return {"kind": "poisson", "mean": mean, "low": 0, "high": high}
        case [("chance", value)]:
            if not 0 <= _number(value) <= 1:
                raise ValueError("chance needs a probability from 0 to 1")
            return {"kind": "chance", "mean": value, "low": 0, "high": 1}
        case [("choice", value)]:
            return _choice(value)
        case [("by_road_type", value)]:
            return _by_road_type(value)
    raise ValueError(f"{{{', '.join(map(str, written))}}} is no distribution; write {_FORMS}")


def _fields_of(written: object) -> dict[str, Any]:
    if isinstance(written, Mapping):
        return _parse(written)
    if isinstance(written, str) and isinstance(written := _outcome(written), str):
        return _choice({written: 1})
    if not isinstance(written, int | float):
        raise ValueError(f"write {_FORMS}")
    value = _number(written + 0)  # true and false are 1 and 0
    return {"kind": "constant", "low": value, "high": value}


class Distribution(BaseModel):
    """A constant or a declared distribution. It is read and written in the config's own form."""

    model_config = ConfigDict(frozen=True)

    kind: Kind
    low: float  # no draw lies outside [low, high]
    high: float
    mean: float = 0  # of a normal before `within`, a Poisson count or a chance
    sd: float = 0
    outcomes: tuple[float | str, ...] = ()  # of a choice, in sorted order
    weights: tuple[float, ...] = ()
    cases: tuple["Distribution", ...] = ()  # by road type; the fields above then span them all

    @model_validator(mode="before")
    @classmethod
    def _read(cls, written: object) -> dict[str, Any]:
        return _fields_of(written)

    @model_serializer
    def written(self) -> object:
        match self.kind:
            case "constant":
                return self.low
            case "uniform" | "log_uniform":
                return {self.kind: [self.low, self.high]}
            case "normal":
                return {"normal": [self.mean, self.sd], "within": [self.low, self.high]}
            case "choice":
                return {"choice": dict(zip(map(str, self.outcomes), self.weights, strict=True))}
            case "by_road_type":
                usual = max(self.cases, key=self.cases.count)
                named = zip((*ROAD_TYPES, _OTHER), (*self.cases, usual), strict=True)
                return {self.kind: {n: c.written() for n, c in named if c != usual or n == _OTHER}}
        return {self.kind: self.mean}

    def on(self, road_type: int) -> "Distribution":
        """What it is for one of `ROAD_TYPES`."""
        return self.cases[road_type] if self.cases else self

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(outcome for outcome in self.outcomes if isinstance(outcome, str))

    @property
    def whole(self) -> bool:
        """Whether every draw is a whole number."""
        if self.cases:
            return all(case.whole for case in self.cases)
        values = self.outcomes if self.kind == "choice" else (self.low,)
        continuous = self.kind in ("uniform", "log_uniform", "normal")
        return not continuous and all(isinstance(v, float) and v.is_integer() for v in values)

    def _hold_numbers(self, low: float, high: float, whole: bool) -> Self:
        if self.names:
            raise ValueError(f"needs a number, not {self.names[0]!r}")
        if self.low < low or self.high > high:
            given = f"{self.low:g}" if self.low == self.high else f"{self.low:g} to {self.high:g}"
            hint = "; narrow it with `within: [a, b]`" if self.kind == "normal" else ""
            raise ValueError(f"must lie from {low:g} to {high:g}, but gives {given}{hint}")
        if whole and not self.whole:
            raise ValueError("needs whole numbers: a constant, poisson, chance or choice")
        return self

    def _hold_names(self, known: Sequence[str] | None) -> Self:
        if self.kind != "choice" or len(self.names) != len(self.outcomes):
            raise ValueError("needs a name or {choice: {name: weight}}")
        if known is not None and (unknown := set(self.names) - set(known)):
            raise ValueError(f"{min(unknown)!r} is not one of {', '.join(known)}")
        return self


ANY_FRACTION = {"uniform": [0, 1]}


def _plain_if_constant(written: object) -> float | Distribution:
    if isinstance(written, bool):
        raise ValueError("needs a number, not true or false")
    read = written if isinstance(written, Distribution) else Distribution.model_validate(written)
    if read.cases:
        raise ValueError(_ONLY_IN_A_STREET)
    read._hold_numbers(-math.inf, math.inf, whole=False)
    return read.low if read.kind == "constant" else read


# A number that stays as exact as it was written, or else a distribution. Only the distributions
# have a column in the record.
Drawable = Annotated[
    float | Distribution,
    PlainValidator(_plain_if_constant),
    PlainSerializer(lambda value: value.written() if isinstance(value, Distribution) else value),
]


def ends_of(value: float | Distribution) -> tuple[float, float]:
    """The least and the greatest that it can be."""
    return (value.low, value.high) if isinstance(value, Distribution) else (value, value)


def values_of(drawables: Mapping[str, float | Distribution], row: Any) -> dict[str, float]:
    return {k: float(row[k]) if isinstance(v, Distribution) else v for k, v in drawables.items()}


def drawn(default: object, low: float, high: float, about: str, *, whole: bool = False) -> Any:
    """A field that holds a distribution of numbers from `low` to `high`."""
    limits: dict[str, Any] = {"low": low, "high": high, "whole": whole}
    return Field(default, description=about, json_schema_extra=limits)


def chosen(default: object, names: Sequence[str] | None, about: str) -> Any:
    """A field that holds a choice among `names`, or among any names if they are None."""
    limits: dict[str, Any] = {"names": names and list(names)}
    return Field(default, description=about, json_schema_extra=limits)


class Section(BaseModel):
    """A part of a config. It is immutable, and refuses unknown keys and numbers out of range."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", validate_default=True, allow_inf_nan=False, defer_build=True
    )
    BY_ROAD_TYPE: ClassVar[bool] = False  # whether its draws may depend on that

    @field_validator("*")
    @classmethod
    def _within_limits(cls, value: object, info: ValidationInfo) -> object:
        limits: Any = cls.model_fields[str(info.field_name)].json_schema_extra
        if limits and isinstance(value, float):
            Distribution.model_validate(value)._hold_numbers(**limits)
        if not isinstance(value, Distribution):
            return value
        if value.cases and not (cls.BY_ROAD_TYPE and info.field_name != "road_type"):
            raise ValueError(_ONLY_IN_A_STREET)
        for case in value.cases or [value]:
            if "names" in limits:
                case._hold_names(limits["names"])
            else:
                case._hold_numbers(**limits)
        return value

    @classmethod
    def choices(cls) -> dict[str, tuple[str, ...]]:
        """The names that each drawn field can take, for those that have a fixed list of them."""
        limits: dict[str, Any] = {k: cls.model_fields[k].json_schema_extra for k in cls.knobs()}
        return {knob: tuple(held["names"]) for knob, held in limits.items() if held.get("names")}

    @classmethod
    def knobs(cls) -> tuple[str, ...]:
        """The fields that are drawn."""
        return tuple(name for name, f in cls.model_fields.items() if f.annotation is Distribution)

    def drawables(self) -> dict[str, float | Distribution]:
        """Its `Drawable` values, each by the name that its column would have."""
        return {}

    def draws(self) -> dict[str, Distribution]:
        """All that is drawn, by its column in the record."""
        optional = {k: v for k, v in self.drawables().items() if isinstance(v, Distribution)}
        return {knob: getattr(self, knob) for knob in self.knobs()} | optional

    def values(self, row: Any) -> dict[str, float]:
        """What its `Drawable` values are in the frame that has this row of draws."""
        return values_of(self.drawables(), row)
