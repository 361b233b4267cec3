from benchmarks.grounding.conversations import read_cases, score


def test_an_agents_real_replies_pass_and_changed_prices_are_caught(shared_data):
    result = score(read_cases(shared_data), prices_per_reply=20)
    assert result.flagged <= 0.05
    assert result.caught >= 0.93
