"""How often a clip's nearest clips by motion have the same label, on BDD-X's test split."""

import argparse
from pathlib import Path
from statistics import mean

import harness

import strive_sql
from strive_sql.evaluation.retrieval_tables import read_judgements

K = 10
NEIGHBOURS = """
    SELECT l.log_id, ARRAY(SELECT log_id FROM strive_similar(clip_id, %s))
    FROM strive.motion_profiles JOIN strive.clips USING (clip_id) JOIN strive.logs l USING (log_key)
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with test/, test-labels.csv and queries.tsv")
    folder = parser.parse_args().folder
    with strive_sql.connect(harness.database("similar_bdd_x", [])) as client:
        client.ingest(folder / "test")
        neighbours = client.connection.execute(NEIGHBOURS, [K]).fetchall()
    print(f"{len(neighbours)} clips\n| Label | Clips | Precision at {K} | By chance |")
    print("|---|---|---|---|")
    for query in read_judgements(folder / "test-labels.csv", folder / "queries.tsv").queries:
        found = [others for log_id, others in neighbours if log_id in query.relevant]
        precision = mean(other in query.relevant for others in found for other in others)
        chance = (len(found) - 1) / (len(neighbours) - 1)
        print(f"| {query.text} | {len(found)} | {precision:.2f} | {chance:.2f} |")


if __name__ == "__main__":
    main()
