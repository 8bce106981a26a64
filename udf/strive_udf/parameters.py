"""Parameters that several operators share."""

from strive_udf.registry import Parameter

_LONGEST_WINDOW_S = 3600
_FURTHEST_M = 10_000
_MOST_TRACKS = 1000
SMALLEST_SCALE = 1e-9

FIELD = Parameter("field", "field", "A field's name, or abs(name).", required=True)
SIGNAL = Parameter("signal", "signal", "Any operator.", required=True)
SIGNALS = Parameter("signals", "signals", "Any operators.", required=True)
SUBJECT = Parameter(
    "subject",
    "signal",
    "The tracks to look at; all by default.",
    {"op": "objects", "classes": ["any"]},
)
WHO = Parameter("subject", "signal", "The tracks to look at, and when.", required=True)
OTHERS = Parameter("others", "signal", "The tracks that may be related, and when.", required=True)


def seconds(
    name: str, meaning: str, default: float | None = None, *, low: float = 0, required: bool = False
) -> Parameter:
    return Parameter(name, "number", meaning, default, required, low, _LONGEST_WINDOW_S)


def metres(name: str, meaning: str, default: float | None, high: float = _FURTHEST_M) -> Parameter:
    return Parameter(name, "number", meaning, default, low=0, high=high)


def reach(default_m: float) -> Parameter:
    return metres("within_m", "The largest gap between the two boxes.", default_m)


def degrees(name: str, meaning: str, default: float) -> Parameter:
    return Parameter(name, "number", meaning, default, low=0, high=180)


def count(name: str, meaning: str, default: int | None = None) -> Parameter:
    return Parameter(name, "count", meaning, default, low=1, high=_MOST_TRACKS)


def choice(name: str, meaning: str, *choices: str, required: bool = False) -> Parameter:
    """The first choice is the default."""
    return Parameter(
        name, "choice", meaning, None if required else choices[0], required, choices=choices
    )


def to_ns(time_s: float) -> int:
    return round(time_s * 1e9)


AT_LEAST = count("at_least", "How many of the others it takes.", 1)
