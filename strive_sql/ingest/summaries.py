"""Write the text of a clip that has no caption, from its library scores."""

from collections.abc import Iterable

from strive_sql import library
from strive_sql.ingest.scoring import EventScore
from strive_udf.taxonomy import CLASSES

_ORDINARY = ("steady_driving", "stopped")  # Worth saying of the ego alone.
_NOUNS = {"ego": "the ego", "animal": "an animal", "cone": "a traffic cone", "other": "an object"}


def summarise(scores: Iterable[EventScore]) -> str:
    events = library.events()
    sentences, present = [], []
    for score in sorted(scores, key=lambda score: (CLASSES.index(score.category), score.event)):
        noun, of_ego = _NOUNS.get(score.category, f"a {score.category}"), score.category == "ego"
        sentence = events[score.event].sentence if score.event in events else None
        if score.event == "present" and not of_ego:
            present.append(noun)
        elif sentence and (of_ego or score.event not in _ORDINARY):
            text = sentence.format(noun)
            sentences.append(f"{text[0].upper()}{text[1:]}.")
    if present:
        sentences.append(f"There is {', '.join(present)}.")
    return " ".join(sentences) or "No events."
