import runpy
from pathlib import Path
from types import SimpleNamespace

import make
import numpy as np
import pytest

from wingmirror.engine import TICK_RATE, World
from wingmirror.gltf.reader import read_gltf
from wingmirror.lab import Link, Match, Probe
from wingmirror.presentation import Marker, Table, Text
from wingmirror.presentation.declaration import presentation_of

EXAMPLES = Path(__file__).parents[2] / "examples"
POOR = Link(rtt_ms=150, jitter_ms=20, loss=0.05)


@pytest.fixture(scope="module")
def karts():
    return SimpleNamespace(**runpy.run_path(str(EXAMPLES / "karts.py")))


def alone(karts, *names):
    """Return a match with no bots and no countdown, and its players."""
    match = Match(game=karts.GAME)
    players = [match.join(name, POOR) for name in names]
    for kart in list(match.world.every(karts.Kart)):
        kart.waiting = 0
        if not kart.is_player:
            match.world.despawn(kart.id)
    return match, *players


def put(karts, match, player, gate):
    place, kart = karts.gate(gate), match.world[player.character]
    match.world.teleport(kart.id, place.above(0.4), place.heading)
    kart.gates = gate + 1
    return kart


def hud_of(karts, player):
    twins = player.client.world
    return list(karts.hud(twins, twins[player.character]))


def test_it_is_short_and_its_presentation_fits_its_rules(karts):
    assert len((EXAMPLES / "karts.py").read_text(encoding="utf-8").splitlines()) <= 250
    assert set(presentation_of(karts.GAME).models) == {"kart", "shell", "pad", "gift"}


@pytest.mark.parametrize("name", make.MODELS)
def test_each_model_is_what_the_script_makes(name, tmp_path):
    paths = EXAMPLES / "models" / f"{name}.glb", make.MODELS[name]().save(tmp_path / "made.glb")
    kept, made = (read_gltf(path).nodes for path in paths)
    assert [node.name for node in kept] == [node.name for node in made]
    for one, other in zip(kept, made, strict=True):
        assert one.matrix == pytest.approx(other.matrix, abs=1e-3)
        for a, b in zip(one.parts, other.parts, strict=True):
            assert np.allclose(a.positions[a.triangles], b.positions[b.triangles], atol=1e-3)


@pytest.mark.slow
def test_a_lap_with_pads_drifts_and_a_jump_is_predicted_on_the_poor_link(karts):
    match, ann = alone(karts, "ann")
    kart, seen = match.world[ann.character], set()
    match.run(0.5)

    def play():
        twins = ann.client.world
        ann.input = karts.bot(twins, twins[ann.character])
        seen.update(effect.name for effect in ann.client.take_effects())
        seen.update(name for name in ("drifting", "boost", "armed") if getattr(kart, name))

    teleports, probe = kart.teleports, Probe(match, ann, [kart.id])
    probe.run(26, play)
    assert seen >= {"drifting", "boost", "gift", "armed"}
    assert kart.teleports == teleports
    assert "Lap 2/3" in [each.text for each in hud_of(karts, ann) if isinstance(each, Text)]
    assert probe.p99 < 0.05


def test_a_shell_leaves_at_once_and_follows_the_road_to_the_kart_ahead(karts):
    match, ann, bob = alone(karts, "ann", "bob")
    put(karts, match, ann, 4).armed = True
    victim = put(karts, match, bob, 12)
    match.run(0.6)
    [table] = (each for each in hud_of(karts, ann) if isinstance(each, Table))
    assert (table.rows, table.highlight) == ((("1", "bob"), ("2", "ann")), 1)
    ann.input = karts.Keys(fire=True)
    match.run(2 / TICK_RATE)
    assert ann.client.world.every(karts.Shell)
    assert not match.world.every(karts.Shell)
    match.run(1)
    assert any(isinstance(each, Marker) for each in hud_of(karts, bob))
    for _ in range(3 * TICK_RATE):
        match.step()
        if bob.client.world[victim.id].dizzy:
            break
    assert victim.dizzy
    assert not match.world[ann.character].armed
    assert not match.world.every(karts.Shell)


def test_nobody_moves_until_three_seconds_after_a_player_accelerates(karts):
    match = Match(game=karts.GAME)
    ann, field = match.join("ann", POOR), match.world.every(karts.Kart)
    match.run(0.5)
    assert {kart.waiting for kart in field} == {karts.HELD}
    ann.input = karts.Keys(throttle=1)
    match.run(2.9)
    for kart, place in zip(field, karts.GRID, strict=False):
        assert kart.position[:2] == pytest.approx(place.position[:2], abs=0.1)
    match.run(1)
    assert min(kart.speed for kart in field) > 3


def test_a_short_cut_does_not_count_and_ends_back_at_the_last_gate(karts):
    match, ann = alone(karts, "ann")
    kart = put(karts, match, ann, 20)
    kart.gates = 3
    match.run(2.5)
    assert kart.gates == 3
    assert kart.position[:2] == pytest.approx(karts.gate(2).position[:2], abs=0.3)


def test_finishers_keep_their_places_and_the_next_race_starts_in_reverse_order(karts):
    world = World(karts.GAME, None)
    *others, winner, second = world.every(karts.Kart)
    for kart in others:
        world.despawn(kart.id)
    winner.gates = karts.FINISH
    world.step()
    second.gates = karts.FINISH + 5
    for _ in range(15 * TICK_RATE - 2):
        world.step()
    assert (winner.place, second.place) == (1, 2)
    world.step()
    assert (winner.gates, second.gates) == (0, 0)
    assert second.position[:2] == pytest.approx(karts.GRID[0].position[:2], abs=0.01)


@pytest.mark.slow
def test_the_bots_all_finish_the_race(karts):
    world = World(karts.GAME, None)
    [race], finished = world.every(karts.Race), set()
    world.every(karts.Kart)[0].waiting -= 1
    while race.ends_in != 1 and world.tick < 100 * TICK_RATE:
        world.step()
        finished |= {kart.name for kart in world.every(karts.Kart) if kart.gates >= karts.FINISH}
    assert finished == set(karts.BOTS)
