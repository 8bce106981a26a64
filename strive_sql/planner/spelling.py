"""Inflections and typos: which words of the vocabulary a typed word may stand for.

Inflections are generated, not stemmed away, because a stemmer merges words that must stay apart
here: "nearly" and "near", "hardly" and "hard", "personal" and "person".
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from rapidfuzz import process
from rapidfuzz.distance import OSA

_VOWELS = "aeiou"


def plural(word: str) -> str:
    if re.search("(s|x|z|ch|sh)$", word):
        return word + "es"
    return word[:-1] + "ies" if re.search("[^aeiou]y$", word) else word + "s"


def verb_forms(word: str) -> list[str]:
    if word.endswith("e"):
        stems = [word[:-1]]
    elif re.fullmatch("[^aeiou]*[aeiou][^aeiouwxy]", word):
        stems = [word + word[-1]]
    elif re.search("[^aeiou][aeiou]l$", word):
        stems = [word, word + "l"]
    else:
        stems = [word]
    return [plural(word), *(stem + ending for stem in stems for ending in ("ed", "ing"))]


class Speller:
    def __init__(
        self,
        verbs: Iterable[str],
        nouns: Iterable[str],
        irregular: Mapping[str, Iterable[str]],
        variants: Mapping[str, str],
        key_words: Iterable[str],
        never_typos: Iterable[str],
    ) -> None:
        forms: dict[str, set[str]] = defaultdict(set)
        for words, inflect in ((verbs, verb_forms), (nouns, lambda noun: [plural(noun)])):
            for word in words:
                forms[word].add(word)
                # "Us" is no plural of "u", and "stopped" takes no further ending.
                if len(word) > 2 and not re.search("...(ing|[^e]ed|ly)$|[^su]s$", word):
                    forms[word].update(inflect(word))
        for word, others in irregular.items():
            forms[word].update(others)

        self._bases: dict[str, set[str]] = defaultdict(set)
        for word, inflected in forms.items():
            for form in inflected:
                self._bases[form].add(word)
        self._by_initial: dict[str, list[str]] = defaultdict(list)
        for form in sorted({form for word in key_words for form in forms[word] | {word}}):
            self._by_initial[form[0]].append(form)
        self._variants = variants
        self._real_words = frozenset(never_typos).union(self._bases)

    def bases(self, form: str) -> frozenset[str]:
        """Return the form and every word of the vocabulary that it is an inflection of."""
        return frozenset((form, *self._bases.get(form, ())))

    def correct(self, form: str) -> str:
        """Return the word that this is one slip away from, or else the form itself."""
        if form in self._variants:
            return self._variants[form]
        if len(form) < 4 or form in self._real_words or not form.isalpha():
            return form
        close = process.extract(
            form, self._by_initial.get(form[0], []), scorer=OSA.distance, score_cutoff=2, limit=None
        )
        meant = [word for word, slips, _ in close if _is_likely_slip(form, word, slips)]
        if not meant or not frozenset.intersection(*map(self.bases, meant)):
            return form
        return max(meant, key=len)


def _is_likely_slip(typed: str, meant: str, slips: float) -> bool:
    """Tell a slip from another word: one letter parts "snowing" from "slowing"."""
    if sorted(typed) == sorted(meant) or slips > 1:
        return slips == 1 or (sorted(typed) == sorted(meant) and len(typed) >= 7)
    if len(typed) != len(meant):
        return min(len(typed), len(meant)) >= 5 or meant == re.sub(r"(.)\1", r"\1", typed)
    one, other = next(pair for pair in zip(typed, meant, strict=True) if pair[0] != pair[1])
    return len(typed) >= 9 or (len(typed) >= 7 and one in _VOWELS and other in _VOWELS)
