"""The formats that can be loaded. To add one, write its module and list it here."""

from strive_loaders import av2_forecasting, av2_sensor, captions, metadata, tracks
from strive_loaders.errors import StriveError
from strive_loaders.source import Format

# A file goes to the first format that it resembles, so the least particular comes last.
FORMATS = (
    av2_sensor.FORMAT,
    av2_forecasting.FORMAT,
    tracks.FORMAT,
    captions.FORMAT,
    metadata.FORMAT,
)


def named(name: str) -> Format:
    for known in FORMATS:
        if known.name == name:
            return known
    names = ", ".join(known.name for known in FORMATS)
    raise StriveError(f"There is no format called {name!r}. Use one of: {names}.")
