from pathlib import Path

from benchmarks.grounding.quintd import halves, score


def test_the_checker_finds_the_texts_that_annotators_marked_wrong(shared_data):
    result = score([row for rows in halves(Path(shared_data)).values() for row in rows])
    assert result.precision >= 0.85
    assert result.recall >= 0.65
