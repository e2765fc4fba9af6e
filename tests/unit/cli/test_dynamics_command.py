"""`gameopt dynamics`."""


def test_replicator_prints_near_zero_frequency_without_rounding_to_zero(cli):
    cli_result = cli("dynamics", "replicator", "battle", "--start=2,1", "--other=1,1", "--generations=50")
    assert "Rows at time 50: yield: 1, insist: 1.969e-22" in cli_result.out
