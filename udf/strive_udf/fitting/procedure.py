"""Run a proposer on folds of the labels, and adopt its rule only if it does no harm."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np

from strive_udf import engine, rules, taxonomy
from strive_udf.calls import all_of, call
from strive_udf.fitting import dialogue, families, metrics, sample, space
from strive_udf.fitting.data import Data
from strive_udf.fitting.proposers import Proposers
from strive_udf.fitting.records import Ask, Fit, Labels, Rule, Trial
from strive_udf.fitting.sample import Rows
from strive_udf.fitting.study import Recorder, Search, Study

PROPOSERS = ("numerical", "random", "llm")
DEFAULT_BUDGET = 300
LEAST_LOGS = 9  # With a positive label, and with a negative one: three for each fold.
_FOLDS = 3
_LEAST_AP_TO_MINE = 0.25
_NO_TRACKS = "too few positives: none is about a track that the event can score"
_LEAST_GAIN = 0.005


@dataclass(frozen=True)
class _Outcome:
    """What came of one family's fit. It has a rule only if that is to be adopted."""

    reason: str
    positives: int
    aps: tuple[float, float] | None = None
    rule: Rule | None = None
    threshold: float | None = None


def fit(
    rule: Rule,
    vocabulary: rules.Vocabulary,
    data: Data,
    labels: Labels,
    proposer: str = "numerical",
    seed: int = 0,
    budget: int = DEFAULT_BUDGET,
    target_ap: float = 0.99,
    on_trials: Callable[[list[Trial]], object] = len,
    *,
    event: str = "",
    description: str = "",
    originals: Mapping[str, Rule] | None = None,
    fields: Collection[str] | None = None,
    ask: Ask | None = None,
) -> Fit:
    """Return a rule that ranks the labels better than this one, or the reason why there is none.

    The search starts from the event's rule in `originals`, if it has one. It may take `budget`
    trials on each fold, and add terms on `fields` alone. `on_trials` is called about ten times a
    second, and what it raises ends the fit.
    """
    _check(proposer, budget, target_ap, ask)
    events = originals or vocabulary.events
    start = space.opened((originals or {}).get(event, rule), events)
    trees = [rules.parse(each, vocabulary) for each in (start, rule)]
    rows, recorder = Rows.of(labels, data), Recorder(on_trials)
    groups = list(families.split(rows, data, trees[0]))

    if proposer == "llm":
        fitted_count = sum(not _shortage(own) for _, _, own in groups)
        budget = min(budget, dialogue.MOST_ROUNDS // max(fitted_count, 1))

    outcomes: dict[tuple[str, frozenset[str]], _Outcome] = {}
    for name, classes, own in groups:
        if shortage := _shortage(own):
            outcomes[name, classes] = _Outcome(shortage, int(own.positive.sum()))
            continue
        rng = np.random.default_rng(seed)
        narrowed = (all_of(families.objects(classes), tree) for tree in trees)
        needed = [engine.classes_needed(rules.parse(each, vocabulary)) for each in narrowed]
        read = taxonomy.CLASSES if proposer == "llm" else classes.union(*needed)
        study = Study.drawn(data, own, read, start, vocabulary, fields, recorder, rng)
        search = Search(study, proposer, budget, target_ap, rng, None, np.ones(len(study.rows)))
        propose: Callable[[Search], Iterator[Rule]] = (
            partial(dialogue.converse, start, ask, event, description)
            if ask and proposer == "llm"
            else getattr(Proposers(study, start), proposer)
        )
        outcomes[name, classes] = _validate(search, propose, rule)
    recorder.flush()
    mining_rule = vocabulary.mining_rules.get(event, rule)
    served = frozenset[str]().union(*map(engine.classes_needed, trees))
    found = _report(outcomes, rule, mining_rule, served, rows, recorder.count)
    if found.trial_count and not found.adopted and rule != events.get(event, rule):
        # The search had to do without these logs, and an earlier calibration may not have.
        found = replace(found, reason=f"{found.reason} (the rule in use may be fitted to them)")
    try:
        for each in (found.rule, found.mining_rule) if found.adopted else ():
            rules.parse(each, vocabulary)
    except rules.RuleError as error:
        refused = _Outcome(f"the better rule cannot be kept: {error}", 0)
        return _report({("", served): refused}, rule, mining_rule, served, rows, recorder.count)
    return found


def _check(proposer: str, budget: int, target_ap: float, ask: Ask | None) -> None:
    if proposer not in PROPOSERS:
        raise ValueError(f"Unknown proposer {proposer!r:.80}. Use one of: {', '.join(PROPOSERS)}.")
    if proposer == "llm" and ask is None:
        raise ValueError("The llm proposer has no LLM to ask. Give one, or use numerical.")
    if budget < 1:
        raise ValueError(f"budget is {budget}. Give 1 or more trials.")
    if not 0 < target_ap <= 1:
        raise ValueError(f"target_ap is {target_ap}. Give a number above 0, and at most 1.")


def _shortage(rows: Rows) -> str | None:
    for noun, chosen in ("positives", rows.positive), ("negatives", ~rows.positive):
        if (count := len(rows.logs_with(chosen))) < LEAST_LOGS:
            return f"too few {noun}: in {count} logs, and it takes {LEAST_LOGS}"
    return None


def _validate(
    whole: Search, propose: Callable[[Search], Iterator[Rule]], current: Rule
) -> _Outcome:
    """Judge the whole search by cross-validation, and only then run it on all the labels."""
    study, rng = whole.study, whole.rng
    rows, before = study.rows, study.ranking(current)
    weight, positives = rows.weight * rows.stands_for, round(float(rows.stands_for @ rows.positive))
    if (ap := whole.ap(current)) >= whole.target_ap:
        return _Outcome("already at the target AP", positives, (ap, ap))

    # An LLM's rounds are too dear to repeat: it gets one search, judged on the fold left out.
    repeats = whole.proposer != "llm"
    fold = sample.folds(rows, _FOLDS, rng)
    numbers = range(_FOLDS if repeats else 1)
    found = [list(propose(replace(whole, fold=k, seen=(fold != k) * 1.0))) for k in numbers]
    held_out = np.array([weight * (fold == k) for k in numbers])
    stages = [
        metrics.compare(
            before, list(map(study.ranking, each)), rows.positive, held_out, rows.log, rng
        )
        for each in zip(*found, strict=True)
    ]
    clear = [n for n, (old, new, error) in enumerate(stages) if new - old > max(_LEAST_GAIN, error)]
    if not clear:
        return _Outcome("no clear gain on held-out logs", positives, max(stages)[:2])
    # A later stage has more to gain from the labels that the folds held back.
    stage = max(clear, key=lambda n: stages[n][1] + n * stages[n][2])
    aps = stages[stage][:2]
    best = next(islice(propose(whole), stage, None)) if repeats else found[0][stage]
    if whole.ap(best) <= ap:
        return _Outcome("no gain on all the labels", positives, aps)
    is_sure = aps[1] >= _LEAST_AP_TO_MINE
    threshold = study.ranking(best).threshold(rows.positive, weight) if is_sure else None
    note = "" if threshold else ", but too unsure to mine by, so mining is unchanged"
    return _Outcome(f"better on held-out logs{note}", positives, aps, best, threshold)


def _report(
    outcomes: dict[tuple[str, frozenset[str]], _Outcome],
    rule: Rule,
    mining_rule: Rule,
    served: frozenset[str],
    rows: Rows,
    trial_count: int,
) -> Fit:
    adopted = {classes: each for (_, classes), each in outcomes.items() if each.rule}
    ap_before = ap_after = threshold = None
    if judged := [(each, each.aps) for each in outcomes.values() if each.aps]:
        # Where another family gains, one that keeps its rule keeps its AP too.
        aps = [(old, new if each.rule or not adopted else old) for each, (old, new) in judged]
        ap_before, ap_after = np.average(aps, 0, [each.positives for each, _ in judged]).tolist()
    if adopted:
        ranking = {classes: each.rule for classes, each in adopted.items() if each.rule}
        rule = families.joined(rule, ranking, served)
    if sure := {classes: each for classes, each in adopted.items() if each.threshold}:
        threshold = max(sure.values(), key=lambda each: each.positives).threshold
        mining = {c: call("above", signal=e.rule, score=e.threshold) for c, e in sure.items()}
        mining_rule = families.joined(mining_rule, mining, served)
    reasons = [
        each.reason if len(outcomes) == 1 else f"{name}: {each.reason}"
        for (name, _), each in outcomes.items()
    ]
    return Fit(
        bool(adopted),
        "; ".join(reasons) or (_NO_TRACKS if rows.positive.any() else "no positive labels"),
        ap_before,
        ap_after,
        rule,
        mining_rule,
        threshold,
        int(rows.positive.sum()),
        int((~rows.positive).sum()),
        trial_count,
    )
