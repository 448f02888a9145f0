import pytest

import regretlab
from regretlab import studies


@pytest.mark.long
def test_only_unreasonable_policies_beat_the_bound():
    results = regretlab.run("lower-bound", runs=8)
    (obeying, escapes), figures = studies.conclude("lower-bound", results)
    assert len(obeying) == 14 * 3 and len(figures) == 3
    for row in obeying:
        assert row["pulls"] > row["pull_bound"] > 0 and row["regret"] > row["regret_bound"] > 0
    by_cell = {(row["policy"], row["instance"]): row for row in escapes}
    assert by_cell["fixed-arm", "I"]["regret"] == 0 < by_cell["fixed-arm", "I"]["regret_bound"]
    linear = [cell for cell, row in by_cell.items() if row["exponent"] == pytest.approx(1)]
    assert linear == [("second-best", "I"), ("second-best", "I′"), ("fixed-arm", "I′")]
