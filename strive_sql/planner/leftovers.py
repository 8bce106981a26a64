"""Lists the words that a rule does not cover, and says which a caption could answer for."""

from collections.abc import Sequence

from strive_sql.planner.plan import Leftover
from strive_sql.planner.targets import Reading
from strive_sql.planner.tokens import EGO, NUMBER, Token
from strive_sql.planner.vocabulary import Vocabulary

_UNSEARCHABLE = ("relations", "directions", "subordinators", "negators", "numbers", "hedges")


def leftovers(
    tokens: Sequence[Token], reading: Reading, negated: frozenset[int], vocabulary: Vocabulary
) -> tuple[Leftover, ...]:
    lists = vocabulary.words
    found = []
    for at, token in enumerate(tokens):
        # A caption that names the ego says nothing about its part in the event.
        lost = at in negated or at in reading.unchecked or NUMBER in token.keys
        lost |= EGO in token.keys and at > 0
        for word in token.narrower if at in reading.covered else token.words:
            form = token.form if len(token.words) == 1 else word.form
            is_filler = form in lists["filler"] or form in lists["skipped"]
            is_particle = form == "in" and at > 0 and "cut" in tokens[at - 1].keys
            if is_filler and not is_particle:
                continue
            has_letters = any(character.isalpha() for character in form)
            is_structure = is_particle or any(form in lists[name] for name in _UNSEARCHABLE)
            found.append(Leftover(word.text, has_letters and not lost and not is_structure))
    return tuple(found)
