import math
from dataclasses import replace

import numpy as np
import pytest
from stories import driven, new_match, new_world, run, steps, until

from wingmirror import Input
from wingmirror.bench.scenes import driver, poor_link
from wingmirror.city.rules.pieces import LOOSE_PIECES, PIECE_SIZES, PlantedPieces
from wingmirror.level.format import Piece


def loose(world):
    return world.part(PlantedPieces).loose


def drawn_pieces(player):
    frame, kinds = player.client.frame(), player.client.world.game.kinds
    is_piece = np.array([kinds[kind].name in PIECE_SIZES for kind in frame.kinds])
    return list(zip(frame.field("piece")[is_piece], frame.poses[is_piece, 0], strict=True))


def test_planted_pieces_have_no_entity_and_no_body_and_a_near_miss_leaves_them():
    world = new_world(pieces=tuple(Piece("post", (x, 1.1)) for x in range(10, 60)))
    driven(world, (0, 0), speed=30)
    run(world, 2.5)
    assert len(world) == world.space.body_count == 2


@pytest.mark.parametrize("kind", sorted(PIECE_SIZES.keys() - {"tree"}))
@pytest.mark.parametrize("speed", [1.5, 45])
def test_a_piece_that_is_hit_comes_loose_and_hardly_slows_the_car(kind, speed):
    world = new_world(pieces=(Piece(kind, (4, 0.3), 1.2),))
    car = driven(world, (0, 0), speed=speed)
    until(world, lambda: loose(world))
    assert loose(world)[0].kind == kind
    assert loose(world)[0].position[0] - car.position[0] > 2.2
    run(world, 0.5)
    assert loose(world)[0].position[0] > 4 + speed / 10
    assert 0.95 * speed < car.speed < speed


@pytest.mark.parametrize("speed", [1.5, 8.3, 45])
def test_a_tree_stands_and_stops_the_car_that_hits_it(speed):
    world = new_world(pieces=(Piece("tree", (4, 0)),))
    car = driven(world, (0, 0), speed=speed)
    run(world, 2.5)
    assert car.position[0] < 4 - car.spec.solid.bounds.half[0]
    assert loose(world)[0].state[:7] == pytest.approx((4, 0, 2.3, 0, 0, 0, 1), abs=0.01)


def test_a_client_predicts_its_crash_into_a_tree():
    match = new_match(pieces=(Piece("tree", (30, 0)),))
    ann, car = driver(match, (0, 0), poor_link())
    ann.input = Input(throttle=1)
    until(match, lambda: car in ann.client.frame())
    drawn = [ann.client.frame()[car].position[0] for _ in steps(match, 6)]
    rest = match.world[car].position[0]
    assert 27 < rest < 28.2
    assert max(drawn) < rest + 0.25
    assert len(drawn_pieces(ann)) == 1


def test_a_piece_comes_loose_in_the_prediction_and_is_handed_over_without_a_gap():
    match = new_match(pieces=(Piece("bin", (30, 0)),))
    ann, _ = driver(match, (0, 0), poor_link())
    ann.input = Input(throttle=1)
    until(match, lambda: drawn_pieces(ann))
    assert not loose(match.world)
    seen = [drawn_pieces(ann) for _ in steps(match, 1)]
    assert all(len(pieces) == 1 and pieces[0][0] == 0 for pieces in seen)
    assert np.diff([pieces[0][1] for pieces in seen]).min() > -0.05
    assert np.diff([pieces[0][1] for pieces in seen]).max() < 0.6
    assert loose(ann.client.world)[0].id == loose(match.world)[0].id
    assert len(ann.client.world) == len(match.world)


def test_a_piece_that_only_the_prediction_hit_is_planted_again():
    match = new_match(pieces=(Piece("bin", (30, 0)),))
    ann, car = driver(match, (0, 0), poor_link())
    ann.input = Input(throttle=1)
    until(match, lambda: drawn_pieces(ann))
    match.world.teleport(car, (0, 50))
    match.run(0.5)
    assert not drawn_pieces(ann)
    assert not loose(ann.client.world)


def test_a_loose_piece_is_planted_again_once_nobody_is_near_and_can_be_hit_again():
    match = new_match(pieces=(Piece("cone", (10, 0)),))
    ann = match.join("ann", poor_link(), at=(10, 30))
    car = driven(match.world, (0, 0), speed=9, throttle=0)
    match.run(22)
    (piece,) = loose(match.world).values()
    assert math.dist(ann.client.frame()[piece.id].position, piece.position) < 0.01
    assert piece.mode == "dormant"
    match.world.teleport(ann.character, (10, 120))
    until(match, lambda: not loose(ann.client.world), 2)
    match.world.teleport(car.id, (0, 0))
    car.control(Input(throttle=1))
    until(match, lambda: loose(ann.client.world))


@pytest.mark.slow
def test_only_so_many_pieces_are_loose_at_once(monkeypatch):
    monkeypatch.setattr(
        "wingmirror.city.rules.pieces.LOOSE_PIECES", replace(LOOSE_PIECES, most_loose=32)
    )
    pieces = tuple(Piece("cone", (5 + x, y)) for x in range(25) for y in (-0.6, 0.6))
    world = new_world(pieces=pieces)
    driven(world, (0, 0), speed=30, kind="truck")
    run(world, 3)
    assert len(loose(world)) == 32
    assert 0 not in loose(world)
