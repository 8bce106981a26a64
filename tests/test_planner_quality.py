"""The planner, judged by what its rules return on synthetic scenes. See docs/planner-quality.md."""

import pytest
from planner_cases import dev, minimal_pairs, scoring

import strive_sql
from strive_sql.client import DatabaseError

PAIRS = minimal_pairs.CASES


@pytest.fixture(scope="module")
def client(module_database_url):
    with strive_sql.connect(module_database_url) as client:
        client.load(scoring.logs(PAIRS.values()))
        yield client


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
    client.load(scoring.logs(dev.CASES.values()))

    missed_lines = [
        line
        for line, case in dev.CASES.items()
        if scoring.query_faults(client, prompts[line - 1], case)
    ]

    assert len(missed_lines) <= len(dev.CASES) / 10, missed_lines
