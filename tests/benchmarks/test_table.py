from benchmarks.peers.table import Comparison, Target, judge, verdicts_table


def timed(*values):
    return [{"ms": value} for value in values]


SAMPLES = {"d": {"cardmesh": timed(100.0, 200.0, 400.0), "peer": timed(400.0, 300.0, 1200.0)}}


def test_a_ratio_pairs_the_samples_of_one_repeat_and_its_median_decides():
    comparisons = [
        Comparison("d", "ms", "peer", "cardmesh", Target("at least", 3)),
        Comparison("d", "ms", "cardmesh", "peer"),
        Comparison("d", "ms", target=Target("under", 100)),
    ]
    assert verdicts_table(judge(comparisons, SAMPLES)).splitlines()[2:] == [
        "| d | ms: peer ÷ cardmesh | 3.00 (1.50 to 4.00) | at least 3 | yes (met in 2 of 3) |",
        "| d | ms: cardmesh ÷ peer | 0.33 (0.25 to 0.67) |  |  |",
        "| d | ms | 200 (100 to 400) | under 100 | no |",
    ]


def test_what_was_not_run_gets_no_verdict():
    target = Target("at least", 1)
    absent = [Comparison("d", "ms", over="other", target=target), Comparison("w", "ms")]
    assert judge(absent, SAMPLES) == []
