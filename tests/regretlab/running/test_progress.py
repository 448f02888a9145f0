import sys

import pytest

from regretlab.running.progress import Progress


@pytest.fixture
def watch(monkeypatch):
    def feed(moments, quiet=False):
        """Update a display at each (time, work done) of 100 s of work on two cores."""
        progress, clock = Progress(quiet), [0]
        monkeypatch.setattr("time.monotonic", lambda: clock[0])
        for clock[0], done in moments:
            progress.update(done, 100 - done, 2, "ucb1 on [two]", compiling=done == 1e-12)
        progress.close()

    return feed


# Ten seconds of compiling, and then work at half the estimated speed.
SLOW = [(1, 0), (11, 1e-12), (49, 36)]


def test_a_log_gets_lines_with_the_time_left(watch, capsys):
    watch(SLOW)
    assert capsys.readouterr().err.splitlines() == [
        "0% done in 10 s, about 50 s left, plus compiling",
        "36% done in 48 s, about 64 s left",
    ]


def test_a_terminal_gets_a_bar(watch, monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    watch(SLOW)
    shown = capsys.readouterr()
    assert "━" in shown.err
    assert "about 64 s left" in shown.err
    assert not shown.out


def test_quiet_is_silent(watch, capsys):
    watch(SLOW, quiet=True)
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("speed", [0, 0.001])
def test_a_stall_near_the_end_names_its_cell_and_promises_no_time(speed, watch, capsys):
    watch([(now, min(2 * now, 94 + speed * now)) for now in range(200)])
    last = capsys.readouterr().err.splitlines()[-2:]
    assert all(line.endswith("ucb1 on [two] is taking longer than estimated") for line in last)


def test_a_slow_end_is_judged_by_its_own_speed(watch, capsys):
    watch([(now, min(2 * now, 94 + 0.02 * (now - 47))) for now in range(120)])
    # The overall speed would say 5 s, where 250 s are left.
    assert capsys.readouterr().err.endswith("about 4 min left\n")


def test_a_notebook_gets_few_updates_of_one_line_in_a_day(watch, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "ipykernel", sys)
    watch([(now / 2, now / 1728) for now in range(172_800)])
    shown = capsys.readouterr().err
    assert 20 < shown.count("\r") < 150
    assert "\n" not in shown
    assert "\x1b" not in shown
