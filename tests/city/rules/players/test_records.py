"""Who killed whom, scores, and where everyone is."""

from stories import ask, driven, hand, new_match, settle, tap, until

from wingmirror import Input
from wingmirror.city.rules.combat import fire
from wingmirror.city.rules.combat.damage import apply_damage
from wingmirror.city.rules.combat.weapons import aim_at
from wingmirror.city.rules.items.bags import Item, Stack
from wingmirror.city.rules.people.citizen import Cause
from wingmirror.city.rules.players import whereabouts
from wingmirror.city.rules.players.records import Score, Scoreboard
from wingmirror.city.rules.players.whereabouts import Locate, Located, Whereabouts
from wingmirror.lab import Link


def feed(player):
    return [line for _, line in player.client.world.part(Scoreboard).kills]


def scores(player):
    return player.client.world.part(Scoreboard).scores


def test_everyone_learns_who_shot_whom_and_the_scores_outlast_a_visit():
    match = new_match()
    ann, bob = match.join("ann", at=(0, 0)), match.join("bob", at=(9, 0))
    far = match.join("far", Link(rtt_ms=100, loss=0.05), at=(400, 400))
    shooter, victim = match.world[ann.character], match.world[bob.character]
    shooter.weapon, victim.health = Item.GUN, 10
    shooter.bag.add(Stack(Item.GUN))
    hand(match, ann, Item.BULLETS, 5)
    yaw, pitch = aim_at(shooter.position, victim.position)
    ann.input = Input(aim_yaw=yaw, aim_pitch=pitch)
    tap(ann, "fire")
    settle(match)
    assert feed(far) == ["ann shot bob"]
    assert scores(far) == {ann.character: Score(kills=1), bob.character: Score(deaths=1)}
    match.leave(ann)
    newcomer, ann = match.join("cat"), match.join("ann")
    settle(match)
    expected = {ann.character: Score(kills=1), bob.character: Score(deaths=1)}
    assert scores(far) == scores(newcomer) == scores(ann) == expected


def test_a_driver_is_to_blame_for_a_car_and_whoever_wrecked_one_for_its_blast(monkeypatch):
    monkeypatch.setattr(fire, "FIRE", fire.FireSettings(fuse_ticks=(9, 9)))
    match = new_match()
    ann, bob, cat = (match.join(n, at=(0, y)) for n, y in (("ann", 9), ("bob", 0), ("cat", 50)))
    world = match.world
    world.seat(ann.character, world.spawn("car", (-12, 0), speed=25))
    until(match, lambda: feed(ann))
    world.seat(cat.character, wreck := world.spawn("car", (0, 60)))
    apply_damage(world, world[wreck], 100, Cause.SHOT, world[bob.character])
    until(match, lambda: len(feed(ann)) == 2)
    world.teleport(ann.character, (0, -50))
    driven(world, (-12, -50), speed=25)
    until(match, lambda: len(feed(ann)) == 3)
    assert feed(ann) == ["ann ran over bob", "bob blew up cat", "ann was run over"]
    assert scores(ann)[ann.character] == Score(kills=1, deaths=1)


def test_a_client_that_asks_is_told_where_far_players_are_but_not_in_a_flood(monkeypatch):
    monkeypatch.setattr(whereabouts, "_PLAYERS_PER_EVENT", 1)
    match = new_match()
    ann, bob = match.join("ann", at=(0, 0)), match.join("bob", at=(400, -300))
    ask(match, ann, *[Locate()] * 9)
    assert bob.character not in ann.client.world
    known = ann.client.world.part(Whereabouts)
    assert known.places == {ann.character: (0, 0), bob.character: (400, -300)}
    assert sum(isinstance(event, Located) for event in ann.client.take_events()) == 2
    match.leave(bob)
    settle(match)
    assert list(known.places) == [ann.character]
