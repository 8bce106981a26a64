"""Queries of several parts. The phrasings and their rules are model-written and model-labelled.

benchmarks/planner_quality.py checks such rules by what they return on scenes.
"""

import pytest

from fix_planner import short
from strive_sql.planner import Context, Target


@pytest.fixture(scope="module")
def plan(planner, encode):
    return lambda query, context=None: planner.plan(query, encode([query])[0], context)


@pytest.fixture(scope="module")
def rule(plan):
    def rule(query):
        result = plan(query)
        assert result.leftover == (), query
        return short(result.rule)

    return rule


def cases(text):
    """Read lines of `query => rule`. An indented line goes on with the one before."""
    lines = text.strip().replace("\n    ", " ").splitlines()
    return pytest.mark.parametrize(("query", "expected"), [line.split(" => ") for line in lines])


@cases("""
parked van => stationary(<van>)
a van that never moves => stationary(<van>)
tram near a dog => near(<tram>, <dog>)
cones on the crosswalk => at_crossing(<cone>)
a truck in a bike lane => on_lane_type(<truck>, bike)
van within 12 m of a junction => near_intersection(<van>, within_m=12)
van facing a school bus => facing(<van>, <school_bus>)
dog walking toward a tram => heading_toward(<dog>, <tram>)
van following a tram => following(<van>, <tram>)
van waiting at a stop sign => all_of(event(stopped, <van>), at_stop_sign(<van>))
dog at a stop sign => near(<dog>, <stop_sign>, within_m=5)
van driving the wrong way => wrong_way(<van>)
""")
def test_words_for_refavs_functions_keep_their_defaults(rule, query, expected):
    assert rule(query) == expected


@cases("""
van behind a tram => swap(in_direction(<tram>, <van>, behind))
tram behind a van => swap(in_direction(<van>, <tram>, behind))
tram with a van behind it => in_direction(<tram>, <van>, behind)
a tram that has a van on its left => in_direction(<tram>, <van>, left)
van on the left => swap(in_direction(<ego>, <van>, left))
van on our right => swap(in_direction(<ego>, <van>, right))
van followed by a tram => swap(following(<tram>, <van>))
a van that a tram is following => swap(following(<tram>, <van>))
van overtakes a truck => event(overtaking, <van>, target=<truck>)
van is overtaken by a truck => event(being_overtaken, <van>, target=<truck>)
van with a truck cutting in => event(being_cut_off, <van>, target=<truck>)
dog crosses in front of a van => swap(crossed_by(<van>, <dog>))
van crossed by a dog => crossed_by(<van>, <dog>)
a crosswalk with a dog => at_crossing(<dog>)
van with dogs on both sides =>
    all_of(in_direction(<van>, <dog>, left), in_direction(<van>, <dog>, right))
van with a dog ahead or behind =>
    any_of(in_direction(<van>, <dog>, ahead), in_direction(<van>, <dog>, behind))
""")
def test_the_subject_is_referred_and_the_object_related(rule, query, expected):
    assert rule(query) == expected


def test_the_ego_is_referred_when_it_acts_and_stored_scores_still_answer(plan):
    result = plan("ego overtakes a truck")

    assert short(result.rule) == "relation(<ego>, event(being_overtaken, <truck>), within_m=1000)"
    assert result.targets == (Target("being_overtaken", ("truck",)),)


@cases("""
dog near a van that is behind a tram => near(<dog>, swap(in_direction(<tram>, <van>, behind)))
van near a reversing truck => near(<van>, event(reversing, <truck>))
van near a truck reversing => near(<van>, event(reversing, <truck>))
van near a truck is reversing => all_of(near(<van>, <truck>), event(reversing, <van>))
van near cones reversing => all_of(near(<van>, <cone>), event(reversing, <van>))
van facing a dog on a crosswalk => facing(<van>, at_crossing(<dog>))
dog facing a van at a crosswalk => facing(at_crossing(<dog>), <van>)
dog between a van and a tram on the road => between(on_road(<dog>), <van>, <tram>)
at a crosswalk, a van reversing => event(reversing, at_crossing(<van>))
dog near a parked van or a moving tram =>
    any_of(near(<dog>, stationary(<van>)), near(<dog>, moving(<tram>)))
""")
def test_a_phrase_goes_with_the_nearest_noun_that_it_can_describe(rule, query, expected):
    assert rule(query) == expected


@cases("""
van near four dogs => near(<van>, <dog>, at_least=4)
van near more than 4 dogs => near(<van>, <dog>, at_least=5)
van near 4+ dogs => near(<van>, <dog>, at_least=4)
van with no dogs nearby => without(<van>, near(<van>, <dog>))
van with fewer than three dogs nearby => without(<van>, near(<van>, <dog>, at_least=3))
van near exactly two dogs =>
    without(near(<van>, <dog>, at_least=2), near(<van>, <dog>, at_least=3))
three vans behind a tram => swap(in_direction(<tram>, <van>, behind, at_least=3))
a group of dogs => near(<dog>, <dog>, within_m=5, at_least=2)
van facing a dog group => facing(<van>, near(<dog>, <dog>, within_m=5, at_least=2))
a van with two cars ahead => in_direction(<van>, <car>, ahead, at_least=2)
a van two cars ahead => all_of(<van>, swap(nth_in_lane(<ego>, <vehicle>, n=2, ahead)))
the third vehicle behind us => swap(nth_in_lane(<ego>, <vehicle>, n=3, behind))
the vehicle behind a tram => swap(nth_in_lane(<tram>, <vehicle>, n=1, behind))
vehicle whose lead vehicle reverses =>
    swap(all_of(event(reversing, <vehicle>), swap(nth_in_lane(<vehicle>, <vehicle>, n=1, ahead))))
the vehicle ahead => swap(nth_in_lane(<ego>, <vehicle>, n=1, ahead))
""")
def test_counts_and_places_in_a_queue(rule, query, expected):
    assert rule(query) == expected


@cases("""
van over 72 km/h => moving(<van>, min_mps=20)
van faster than 72km/h => moving(<van>, min_mps=20)
van at more than twenty five miles per hour => moving(<van>, min_mps=11.18)
van slower than 2.5 m/s => moving(<van>, min_mps=0, max_mps=2.5)
van moving between 5 and 10 meters per second => moving(<van>, min_mps=5, max_mps=10)
van at 10 m/s => moving(<van>, min_mps=9, max_mps=11)
van within 100 ft of a dog => near(<van>, <dog>, within_m=30.48)
van more than 8 metres from any dog => without(<van>, near(<van>, <dog>, within_m=8))
van less than 6 m from a crosswalk => at_crossing(<van>, within_m=6)
van following a tram within 7m => following(<van>, <tram>, within_m=7)
van braking at over 3 m/s² => braking(<van>, min_mps2=3)
van less than 1 s behind a tram => headway(<van>, <tram>, under_s=1)
van stops for 3 s => lasting(moving(<van>, min_mps=0, max_mps=0.5), scale_s=6, minimum_s=3)
van stopped for 1 s => lasting(moving(<van>, min_mps=0, max_mps=0.5), scale_s=2, minimum_s=1)
van stopped for 2 minutes => lasting(event(stopped, <van>), scale_s=240, minimum_s=120)
""")
def test_quantities_are_converted_to_si_units(rule, query, expected):
    assert rule(query) == expected


@cases("""
van stops then reverses => then(event(coming_to_stop, <van>), event(reversing, <van>))
van reverses then stops => then(event(reversing, <van>), event(coming_to_stop, <van>))
van reverses after stopping => then(event(coming_to_stop, <van>), event(reversing, <van>))
after stopping, a van reverses => then(event(coming_to_stop, <van>), event(reversing, <van>))
van stops, then reverses within 2 s =>
    then(event(coming_to_stop, <van>), event(reversing, <van>), within_s=2)
van stops and reverses =>
    all_of(event(coming_to_stop, <van>), ever(event(reversing, <van>), after_s=5))
van swerves while reversing => all_of(event(swerving, <van>), event(reversing, <van>))
van swerving or reversing => any_of(event(swerving, <van>), event(reversing, <van>))
parked van while a tram reverses => while(stationary(<van>), event(reversing, <tram>), by=other)
van not on the road => without(<van>, on_road(<van>))
van not near a dog => without(<van>, near(<van>, <dog>))
van that doesn't reverse => without(<van>, event(reversing, <van>), before_s=3600, after_s=3600)
van swerves without braking =>
    without(event(swerving, <van>), event(slowing, <van>), before_s=5, after_s=5)
""")
def test_order_overlap_and_negation(rule, query, expected):
    assert rule(query) == expected


@cases("""
vans driving in the same direction => relative_heading(moving(<van>), moving(<van>), same)
vans driving in the opposite direction => relative_heading(moving(<van>), <ego>, opposite)
two vans facing each other =>
    relation(<van>, <van>, all_of(abs(bearing_rad) <= 0.393, course_angle_rad >= 2.36), within_m=50)
two vans following each other => any_of(following(<van>, <van>), swap(following(<van>, <van>)))
dog between two vans going in the same direction =>
    between(<dog>, relative_heading(moving(<van>), <dog>, same))
dog between vans going in opposite directions =>
    between(<dog>, relative_heading(moving(<van>), moving(<van>), opposite))
van facing dogs that are near each other => facing(<van>, near(<dog>, <dog>))
dog between a van and a tram near each other => between(<dog>, <van>, near(<tram>, <van>))
dogs near each other on the left =>
    near(swap(in_direction(<ego>, <dog>, left)), swap(in_direction(<ego>, <dog>, left)))
two dogs crossing ahead =>
    near(event(crossing_path, <dog>), event(crossing_path, <dog>), within_m=50, at_least=1)
dog near the ego on the left => all_of(near(<dog>, <ego>), swap(in_direction(<ego>, <dog>, left)))
""")
def test_a_relation_with_no_object_is_to_whom_the_sentence_says(rule, query, expected):
    assert rule(query) == expected


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (
            "van facing and accelerating toward a dog",
            "van facing a dog and accelerating toward a dog",
        ),
        ("van behind and to the left of a tram", "van behind a tram and to the left of a tram"),
        ("van approaches and then passes a tram", "van approaches a tram and then passes a tram"),
        ("van approaches a tram, then passes it", "van approaches a tram, then passes a tram"),
        ("van ahead and following a tram", "van following a tram, up ahead"),
        ("dog near a van slowing and turning", "dog near a van that slows and turns"),
        ("tram that a van is parked behind", "tram with a parked van behind it"),
        ("van whose path is crossed by a dog", "van crossed by a dog"),
        ("bike passing between two vans", "bike moving between two vans"),
        (
            "dog goes toward and then away from a van",
            "dog nears a van and then goes away from a van",
        ),
        (
            "van speeds up away from a parked tram",
            "van accelerates and moves away from a parked tram",
        ),
        ("van swerves because of a tram behind", "van swerves with a tram behind"),
        ("van approaches a tram from the left", "van approaches a tram and is left of a tram"),
        ("van nears a junction with a dog in it", "van nears a junction while a dog is in it"),
        ("van slower than the tram behind it", "van slower than a tram behind it"),
        ("ego brakes after a cut-in", "ego brakes after being cut off"),
        ("van on our left that is reversing", "van on our left is reversing"),
        ("the ego's lead van reverses", "the lead van reverses"),
        (
            "van on a crosswalk while a dog is on it",
            "van on a crosswalk while a dog is on a crosswalk",
        ),
        ("dog in the path of a reversing van", "dog directly behind a reversing van"),
        ("dog at the front left of a van", "dog ahead of a van and left of a van"),
        (
            "van nearing and stopping at a junction",
            "van nearing a junction and stopping at a junction",
        ),
        ("van behind us and a tram ahead of it", "van behind us with a tram ahead of it"),
        ("van stopping and pulling away", "van stops and pulls away"),
        ("vehicles other than the ego that reverse", "traffic that reverses"),
        ("one van following another", "van following a van"),
        ("van near both a dog and a tram", "van near a dog and a tram"),
        ("dog near a van making a turn", "dog near a turning van"),
        ("with a tram on its left, a van turns", "van turns with a tram on its left"),
        ("when a dog crosses, a van brakes", "van brakes while a dog crosses"),
        ("while we wait, a van passes", "van passes us while we wait"),
        ("hard braking by the lead van", "the lead van brakes hard"),
        ("left turn with an oncoming van", "vehicle turns left with an oncoming van"),
        ("cut-in at a junction", "vehicle cuts in at a junction"),
    ],
)
def test_what_is_left_unsaid_comes_from_the_sentence(rule, typed, meant):
    assert rule(typed) == rule(meant)


def test_an_oncoming_track_that_passes_does_not_overtake(rule):
    assert "overtaking" not in rule("van turns after an oncoming tram passes")


def test_them_are_the_two_subjects(rule):
    assert "between(<dog>, <van>, <tram>)" in rule("a van and a tram with a dog between them")


def test_conditions_on_one_other_track_make_one_relation(plan):
    rule = plan("van with a tram behind it in the same lane within 20 m").rule

    assert (rule["op"], rule["within_m"]) == ("relation", 20)
    assert "forward_m < 0" in short(rule["condition"])
    assert "same_lane = 1" in short(rule["condition"])


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("pedestrain near a bycicle", "pedestrian near a bicycle"),
        ("lorries at the junctoin", "truck at an intersection"),
        ("VAN_BEHIND_BUS", "van behind bus"),
        ("please find all vans which are next to a coach", "van beside a bus"),
    ],
)
def test_typos_plurals_and_synonyms_give_the_same_rule(rule, typed, meant):
    assert rule(typed) == rule(meant)


@pytest.mark.parametrize(
    ("query", "expected", "words"),
    [
        ("van near a tree behind a tram", "swap(in_direction(<tram>, <van>, behind))", "near tree"),
        ("van honking near a dog", "near(<van>, <dog>)", "honking"),
        ("van within 50 m of a junction", "event(present, <van>)", "within 50 m junction"),
        ("van not honking near a dog", "event(present, <van>)", "not honking near dog"),
        ("van stops turning", "event(present, <van>)", "stops turning"),
        ("dog chewing a cone that is moving", "event(present, <dog>)", "chewing cone moving"),
        (
            "dog near a van that honks and reverses",
            "near(<dog>, event(reversing, <van>))",
            "honks",
        ),
        ("dogs near a van and one behind", "near(<dog>, <van>)", "one behind"),
        ("two swerves by the ego", "event(swerving, <ego>)", "two"),
        ("scooter without a rider near a dog", "near(<scooter>, <dog>)", "without rider"),
        ("van longer than 8 m", "event(present, <van>)", "longer than 8 m"),
        ("van wider than 2 m", "event(present, <van>)", "wider than 2 m"),
        ("van reverses 5 m", "event(reversing, <van>)", "5 m"),
        ("van moves more than 20 m", "moving(<van>)", "more than 20 m"),
        ("ego slows by 5 m/s", "event(slowing, <ego>)", "by 5 m/s"),
        ("ego stops within 10 m", "event(coming_to_stop, <ego>)", "within 10 m"),
        ("van reverses while", "event(reversing, <van>)", "while"),
        ("van reverses or explodes", "event(reversing, <van>)", "or explodes"),
    ],
)
def test_what_the_grammar_cannot_place_is_left_over(plan, query, expected, words):
    result = plan(query)

    assert (short(result.rule), " ".join(w.word for w in result.leftover)) == (expected, words)


def test_a_difference_in_speed_is_not_a_speed(plan, rule):
    result = plan("van 10 km/h faster than the ego")

    assert short(result.rule) == rule("van faster than the ego")
    assert [each.word for each in result.leftover] == ["10", "km/h"]


def test_never_speaks_of_the_whole_track_and_not_of_a_moment(rule):
    always = "before_s=3600, after_s=3600"

    assert rule("van never on the road") == f"without(<van>, on_road(<van>), {always})"
    assert rule("van not on the road") == "without(<van>, on_road(<van>))"
    assert always in rule("ego never exceeds 20 km/h")


def test_crossing_the_road_uses_the_map_if_there_is_one(plan):
    query = "pedestrian crosses the road"

    assert "at_crossing" in short(plan(query).rule)
    assert plan(query, Context(has_map=False)).targets == (
        Target("crossing_path", ("pedestrian",)),
    )


def test_the_bdd_x_queries_name_the_egos_events(plan, shared_data):
    lines = (shared_data / "bdd-x" / "queries.tsv").read_text().splitlines()[1:]
    events = (
        "accelerating slowing coming_to_stop stopped turn_left turn_right lane_change_left "
        "lane_change_right steady_driving"
    )

    plans = [plan(line.split("\t")[0]) for line in lines]

    assert [(p.targets, p.leftover) for p in plans] == [
        ((Target(event, ("ego",)),), ()) for event in events.split()
    ]
