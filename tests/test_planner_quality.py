"""The planner, judged by what its rules return on synthetic scenes. See docs/planner-quality.md."""

import pytest
from planner_cases import dev, minimal_pairs, paraphrases, scoring

import strive_sql
from strive_sql.client import DatabaseError

PAIRS = minimal_pairs.CASES


@pytest.fixture(scope="module")
def client(module_database_url):
    with strive_sql.connect(module_database_url) as client:
        client.load(scoring.logs([*PAIRS.values(), *dev.CASES.values()]))
        yield client


def missed_queries(client, cases):
    return [query for query, case in cases.items() if scoring.query_faults(client, query, case)]


@pytest.mark.parametrize("query", PAIRS)
def test_a_query_finds_its_scene_and_no_near_miss(client, query):
    assert scoring.query_faults(client, query, PAIRS[query]) == []


def test_nonsense_gives_no_rule(client):
    assert client.explain("Purple giraffe juggling").rule_sql is None
    with pytest.raises(DatabaseError, match="giraffe juggling"):
        client.mine("Purple giraffe juggling")


def test_the_scenes_tell_a_right_rule_from_wrong_ones(client):
    def faults(rule_sql):
        return " ".join(scoring.rule_faults(client, rule_sql, PAIRS["car behind bus"]))

    assert faults(PAIRS["car behind bus"].reference_sql) == ""
    assert "did not refer to car_1" in faults(PAIRS["bus behind car"].reference_sql)
    assert "did not relate bus_2" in faults("strive.objects('car')")
    assert "took a near miss: the leader" in faults("strive.objects('car')")


def test_nine_in_ten_development_prompts_are_right(client, shared_data):
    prompts = (shared_data / "prompts" / "refav.txt").read_text().splitlines()

    missed = missed_queries(client, {prompts[line - 1]: case for line, case in dev.CASES.items()})

    assert len(missed) <= len(dev.CASES) / 10, missed


def test_the_development_scenarios_are_found_in_other_words(client):
    assert missed_queries(client, paraphrases.CASES) == []
