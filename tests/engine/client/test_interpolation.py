"""What the interpolation buffer draws of a remote whose samples come late."""

import numpy as np
import pytest

from wingmirror.city.game import CITY
from wingmirror.engine import DT
from wingmirror.engine.client.replica import Replica
from wingmirror.engine.protocol import delta_decoding
from wingmirror.engine.protocol.messages import Snapshot
from wingmirror.engine.protocol.rows import MOTION, TELEPORTS, RowLayout
from wingmirror.engine.sim.quantisation import quantise

SPEED, DELAY_TICKS, LAST_TICK = 3.0, 6, 500


def sightings(
    monkeypatch, left_out, out_of_view=(), teleport_at=LAST_TICK + 1, delay_ticks=DELAY_TICKS
):
    """Return each render time at which a remote that moves along x is drawn, with its x."""
    replica, seen = Replica(RowLayout(CITY)), []

    def decode(tick, *_):
        row = np.zeros((1, replica.layout.width), np.int64)
        state = (SPEED * tick * DT, 0, 0, 0, 0, 0, 1, SPEED, 0, 0, 0, 0, 0)
        row[:, :MOTION] = quantise(np.array([state]))
        row[:, TELEPORTS] = tick >= teleport_at
        is_gone, number = tick in out_of_view, np.array([0])
        waits = tick in left_out and not is_gone
        is_sent = not (is_gone or waits)
        return delta_decoding.Changes(
            number[:waits], number[:is_gone], number[:is_sent], row[:is_sent]
        )

    monkeypatch.setattr(delta_decoding, "decode", decode)
    for tick in range(2, LAST_TICK + 1):
        if tick % 2 == 0:
            replica.store(Snapshot(tick, 0, 0, 0, 0, True, [], b"", 0, b""))
        replica.interpolation.advance(tick - delay_ticks)
        if len(ids := replica.interpolation.visible(replica.layout.has_body)):
            seen.append((tick - delay_ticks, replica.interpolation.drawn(ids)[0][0, 0]))
    return np.array(seen)


@pytest.mark.parametrize(
    ("left_out", "out_of_view"),
    [
        (range(20, 150), range(170, 220)),
        (range(20, 150), range(170, 234)),
        ({*range(20, 150), *range(160, 200)}, range(200, 204)),
    ],
    ids=["back while behind", "back as its removal shows", "left out again before it went"],
)
def test_a_remote_that_is_behind_does_not_jump_over_the_time_that_it_was_out_of_view(
    monkeypatch, left_out, out_of_view
):
    seen = sightings(monkeypatch, left_out, out_of_view)
    ticks, metres = np.diff(seen, axis=0).T
    assert (metres / (ticks * DT)).max() < 2 * SPEED
    assert seen[-1, 1] == pytest.approx(SPEED * (LAST_TICK - DELAY_TICKS) * DT, abs=0.01)


def test_a_remote_that_is_not_behind_comes_back_into_view_on_time(monkeypatch):
    times = sightings(monkeypatch, range(20, 100), range(100, 104))[:, 0]
    assert times[times > 100][0] == 104


@pytest.mark.parametrize("delay_ticks", [DELAY_TICKS, 100])
def test_a_remote_that_was_left_out_for_too_long_to_catch_up_cuts_once_and_goes_on(
    monkeypatch, delay_ticks
):
    seen = sightings(monkeypatch, range(20, 340), delay_ticks=delay_ticks)
    paces = np.diff(seen[:, 1]) / (SPEED * DT)
    [cut] = np.flatnonzero(paces > 2)
    assert seen[cut + 1, 0] == 340 - delay_ticks
    assert paces[cut + 1 :] == pytest.approx(1, abs=0.1)


def test_a_remote_that_was_left_out_until_a_teleport_does_not_hang_at_its_last_place(monkeypatch):
    seen = sightings(monkeypatch, range(20, 24), teleport_at=24)
    assert np.diff(seen[:, 0]).max() == 1
    # The past is held up for long enough that the teleport is known before the last sample shows.
    seen = sightings(monkeypatch, range(20, 44), teleport_at=44, delay_ticks=30)
    assert np.diff(seen[:, 1]).min() > 0
    assert seen[seen[:, 0] > 19][0, 0] == 44
