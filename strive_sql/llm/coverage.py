"""Which words of a query an LLM's rule leaves unchecked.

The model names the words that its rule expresses, so one that it overlooks is left over.
"""

from strive_sql.llm import language
from strive_sql.llm.question import Json, array_of, one_of, texts
from strive_sql.planner import Leftover, Plan, leftovers, nouns, vocabulary, words
from strive_sql.planner.tokens import EGO, NUMBER, Token
from strive_udf import taxonomy


def schema(query: str) -> Json:
    found = [word.text for word in words.split(query)]
    return array_of(one_of(dict.fromkeys(found)), len(found))


def read(answer: Json) -> frozenset[str]:
    return frozenset(word.form for word in words.split(" ".join(texts(answer, "expressed"))))


def unchecked(
    query: str, rule: Json, expressed: frozenset[str], offline: Plan
) -> tuple[Leftover, ...]:
    known = vocabulary.load()
    tokens = nouns.tokenize(words.split(query), known)
    excused = expressed.union(known.words["filler"], known.words["skipped"])
    parts = language.parts(rule)
    covered = {
        at
        for at, token in enumerate(tokens)
        if all(word.form in excused for word in token.words) and _could_check(parts, token)
    }
    # No caption can vouch for a word that the grammar took as structure, or as negated.
    searchable = {each.word for each in offline.leftover if each.searchable}
    return tuple(
        Leftover(each.word, each.word in searchable)
        for each in leftovers.leftovers(tokens, covered, ())
    )


def _could_check(parts: list[Json], token: Token) -> bool:
    """Refute the claims that the rule itself shows to be false."""
    ops = {part["op"] for part in parts}
    if token.form in vocabulary.load().words["weather"]:
        return "metadata" in ops
    if NUMBER in token.keys:
        return bool(ops - {"event", "objects"})
    if not token.classes or EGO in token.keys:  # Many operators imply the ego.
        return True
    names = [name for part in parts for name in part.get("classes", ())]
    names += ["stop_sign"] * ("at_stop_sign" in ops) + ["car"] * ("ego" in names)
    return bool(taxonomy.expand(names) & taxonomy.expand(token.classes))
