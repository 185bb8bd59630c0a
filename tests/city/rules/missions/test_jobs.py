from math import pi

import pytest
from msgspec.structs import replace
from stories import ask, carried, knows, new_match, notices, prompts, settle, until, use

from wingmirror import Input
from wingmirror.bench.scenes import poor_link
from wingmirror.city.rules.buildings.fittings import CameraEntity, CameraStatus, DoorEntity, Lock
from wingmirror.city.rules.buildings.security import CAMERAS_OFF, code_of
from wingmirror.city.rules.combat.damage import apply_damage
from wingmirror.city.rules.items.bags import Bag, Item, Stack
from wingmirror.city.rules.items.piles import Pile
from wingmirror.city.rules.messages import Choose, EnterCode, Outcome, PanelKind, Take
from wingmirror.city.rules.missions.jobs import GIVE_UP, JOIN, RESTART, TAKE, Jobs
from wingmirror.city.rules.people.citizen import Cause, Citizen, Role
from wingmirror.engine.sim.invariants import check_invariants
from wingmirror.level import Spawn
from wingmirror.level import format as parts

SITE = {
    "walls": tuple(parts.Wall(((x, 17), (x, 23)), 3, 0.2) for x in (20, 30)),
    "doors": (parts.Door((20, 20), pi, "key", "w"), parts.Door((30, 20), pi, "keypad", "w")),
    "cameras": (parts.Camera((40, 0), pi, site="w"),),
    "terminals": (parts.Terminal((25, 25), site="w"),),
    "containers": (parts.Container((25, 15), stock="note", site="w"),),
}


def with_mission(kind, link=None):
    goal = (0, 0) if kind == "break_in" else (50, 0)
    mission = parts.Mission(kind, Spawn((0, 0)), Spawn((30, 0)), goal, "w")
    match = new_match(missions=(mission,), **(SITE if kind == "break_in" else {}))
    return match, match.join("ann", link, at=(1, 0))


def go(match, player, at):
    match.world.teleport(player.character, at)
    settle(match)


def talk(match, player, option, at=(1, 0)):
    go(match, player, at)
    use(match, player, "Talk")
    assert option in knows(player).panel.options
    ask(match, player, Choose(option))
    return knows(player).objective


def drive_to_the_goal(match, player, load):
    player.input = Input(throttle=0.4)
    until(match, lambda: load.position[0] > 46)
    assert knows(player).objective.outcome == Outcome.RUNNING
    player.input = Input(brake=1)
    until(match, lambda: knows(player).objective.outcome == Outcome.DONE, 3)
    settle(match)


def test_two_players_steal_the_locked_car_together_and_both_are_paid():
    match, ann = with_mission("steal", poor_link())
    bob = match.join("bob")
    assert ann.client.world.every(Citizen)[0].role == Role.CONTACT
    car = match.world[talk(match, ann, TAKE).target]
    assert talk(match, bob, JOIN, (-1, 0)).target == car.id
    assert (car.kind, car.locked, knows(bob).panel.kind) == ("coupe", True, PanelKind.NONE)
    go(match, ann, (30, 2))
    use(match, ann, "Pick lock")
    match.run(4)
    use(match, ann, "Enter")
    assert knows(bob).objective.goal == (50, 0)
    drive_to_the_goal(match, ann, car)
    assert carried(ann)[Item.CASH] == carried(bob)[Item.CASH] == 500


def test_a_trailer_is_hitched_and_hauled_to_the_dock():
    match, ann = with_mission("haul")
    trailer = match.world[talk(match, ann, TAKE).target]
    go(match, ann, (32, 1))
    use(match, ann, "Hitch")
    go(match, ann, (36, 2))
    use(match, ann, "Enter")
    drive_to_the_goal(match, ann, trailer)
    assert carried(ann) == {Item.CASH: 400}


def follow(match, player, verb):
    x, y = knows(player).objective.goal
    go(match, player, (x - 1.2, y))
    use(match, player, verb)


def test_the_objectives_lead_through_the_break_in_and_the_next_run_finds_the_site_secure():
    match, ann = with_mission("break_in")
    talk(match, ann, TAKE)
    follow(match, ann, "Unlock")
    follow(match, ann, "Use")
    ask(match, ann, Choose(CAMERAS_OFF))
    follow(match, ann, "Open")
    ask(match, ann, Take())
    follow(match, ann, "Enter code")
    ask(match, ann, EnterCode(knows(ann).panel.text[-5:-1]))
    follow(match, ann, "Open")
    ask(match, ann, Take())
    assert (knows(ann).objective.outcome, carried(ann)[Item.GOODS]) == (Outcome.RUNNING, 1)
    go(match, ann, (4, 0))
    assert knows(ann).objective.outcome == Outcome.DONE
    assert carried(ann) == {Item.CASH: 800, Item.KEY: 1, Item.NOTE: 1}
    talk(match, ann, TAKE)
    doors = [(door.is_open, door.lock) for door in match.world.every(DoorEntity)]
    assert doors == [(False, Lock.KEY), (False, Lock.KEYPAD)]
    assert match.world.every(CameraEntity)[0].status == CameraStatus.WORKING


@pytest.mark.parametrize(
    ("kind", "why"),
    [
        ("steal", "coupe is lost"),
        ("haul", "trailer is lost"),
        ("break_in", "alarm"),
        ("steal", "Time is up"),
        ("haul", "Nobody is left"),
        ("steal", "gave up"),
    ],
)
def test_a_mission_fails_and_can_be_started_again_with_fresh_props(kind, why):
    match, ann = with_mission(kind)
    world = match.world
    talk(match, ann, TAKE)
    (job,), population = world.part(Jobs).all, len(world)
    old = job.run.props[0]
    if "lost" in why:
        apply_damage(world, old, 100, Cause.SHOT)
    elif why == "alarm":
        go(match, ann, (33, 0))
    elif why == "Time is up":
        job.deadline_tick = world.tick
    elif why == "gave up":
        talk(match, ann, GIVE_UP)
    else:
        apply_damage(world, world[ann.character], 100, Cause.SHOT)
        until(match, lambda: world[ann.character].ghost)
    settle(match)
    assert knows(ann).objective.outcome == Outcome.FAILED
    assert why in knows(ann).objective.text
    assert talk(match, ann, TAKE).outcome == Outcome.RUNNING
    new = job.run.props[0]
    assert (new is not old, len(world)) == (True, population)
    assert ann.client.world[new.id].generation == new.generation > 0
    assert talk(match, ann, RESTART).outcome == Outcome.RUNNING
    assert (job.run.props[0] is not new, len(world)) == (True, population)


def test_a_job_waits_for_a_player_who_is_in_the_way_but_not_for_a_parked_car():
    match, ann = with_mission("steal")
    bob = match.join("bob", at=(30, 0))
    assert talk(match, ann, TAKE).outcome == Outcome.NONE
    assert "in the way" in notices(ann)[0]
    match.leave(bob)
    match.world.spawn("van", (31, 0))
    assert talk(match, ann, TAKE).outcome == Outcome.RUNNING
    assert "van" not in {match.world[n].kind for n in match.world}


def take_the_wheel(match, player, car):
    car.locked = False
    go(match, player, (car.position[0], car.position[1] + 1.7))
    use(match, player, "Enter")
    until(match, lambda: player.client.controlled == car.id)


def step_out(match, player):
    player.input = Input()
    use(match, player, "Exit")
    until(match, lambda: player.client.controlled == player.character)


@pytest.mark.parametrize("left_at", [(50, 0), (30, 0)], ids=["the drop", "the start"])
def test_a_delivered_coupe_stays_its_drivers_when_another_takes_the_job(left_at):
    match, ann = with_mission("steal")
    world, bob = match.world, match.join("bob", at=(-9, 0))
    kept = world[talk(match, ann, TAKE).target]
    take_the_wheel(match, ann, kept)
    drive_to_the_goal(match, ann, kept)
    step_out(match, ann)
    world.teleport(kept, left_at)
    go(match, ann, (0, 20))
    for option in (TAKE, RESTART):
        new = world[talk(match, bob, option, (-1, 0)).target]
        assert (world.get(kept.id), kept.keeper) == (kept, world[ann.character])
        assert kept.position[:2] == pytest.approx(left_at, abs=0.01)
        assert (new is not kept, new.locked, world.bodies_within(new, 0.0)) == (True, True, [])


def test_a_job_clears_away_neither_a_kept_van_nor_its_trailer_nor_a_trunk_in_use():
    match, ann = with_mission("haul")
    world, bob = match.world, match.join("bob", at=(-9, 0))
    trailer = world[talk(match, ann, TAKE).target]
    go(match, ann, (32, 1))
    use(match, ann, "Hitch")
    take_the_wheel(match, ann, van := trailer.joined)
    drive_to_the_goal(match, ann, trailer)
    step_out(match, ann)
    stash = world[world.spawn("car", (30, 0))]
    stash.bag = Bag([Stack(Item.CASH, 5)])
    stash.bag.is_stash = True
    new = world[talk(match, bob, TAKE, (-1, 0)).target]
    assert all(world.get(each.id) is each for each in (trailer, van, stash))
    assert (van.joined, new is trailer, world.bodies_within(new, 0.0)) == (trailer, False, [])


@pytest.mark.parametrize("clicks", [[RESTART], [TAKE], [GIVE_UP], [GIVE_UP, TAKE, RESTART]])
def test_one_who_joins_a_job_cannot_undo_it_for_the_one_who_is_on_it(clicks):
    match, ann = with_mission("steal")
    bob = match.join("bob", at=(-9, 0))
    car = match.world[talk(match, ann, TAKE).target]
    take_the_wheel(match, ann, car)
    talk(match, bob, JOIN, (-1, 0))
    for click in clicks:
        if prompts(match, bob) == "Talk":
            use(match, bob, "Talk")
        assert RESTART not in knows(bob).panel.options
        ask(match, bob, Choose(click))
    drive_to_the_goal(match, ann, car)
    assert carried(ann)[Item.CASH] == 500


@pytest.mark.parametrize("how", ["gives up", "leaves"])
def test_one_who_quits_a_break_in_leaves_the_goods_with_the_crew(how):
    match, ann = with_mission("break_in")
    bob = match.join("bob", at=(-9, 0))
    talk(match, ann, TAKE)
    talk(match, bob, JOIN, (-1, 0))
    go(match, ann, (0, 40))
    (job,) = match.world.part(Jobs).all
    # The goal is moved away from the contact, where Bob would otherwise deliver them.
    job.run.mission = replace(job.mission, goal=(0, -40))
    job.run.props[0].bag.empty_into(match.world[bob.character].bag)
    if how == "leaves":
        match.leave(bob)
    else:
        talk(match, bob, GIVE_UP, (-1, 0))
    go(match, ann, (0, -40))
    assert carried(ann)[Item.CASH] == 800


def test_an_alarm_that_a_stranger_sets_off_does_not_fail_the_crews_job():
    match, ann = with_mission("break_in")
    talk(match, ann, TAKE)
    match.join("bob", at=(33, 0))
    settle(match)
    assert match.world.every(CameraEntity)[0].alarm
    assert knows(ann).objective.outcome == Outcome.RUNNING
    go(match, ann, (33, 2))
    assert knows(ann).objective.outcome == Outcome.FAILED


def test_what_was_left_in_the_last_jobs_safe_is_dropped_and_not_lost():
    match, ann = with_mission("break_in")
    talk(match, ann, TAKE)
    bag = match.world.part(Jobs).all[0].run.props[0].bag
    bag.add(Stack(Item.CASH, 70))
    bag.is_stash = True
    talk(match, ann, RESTART)
    assert [pile.bag.count(Item.CASH) for pile in match.world.every(Pile)] == [70]


def test_a_job_is_not_given_from_afar_and_ends_when_its_crew_has_left():
    match, ann = with_mission("steal")
    job = match.world.part(Jobs).all[0]
    ask(match, ann, Choose(TAKE))
    assert job.run is None
    talk(match, ann, TAKE)
    match.leave(ann)
    until(match, lambda: job.run is None, 0.2)


def test_a_contact_who_is_killed_comes_back():
    match, ann = with_mission("steal")
    apply_damage(match.world, match.world.every(Citizen)[0], 100, Cause.SHOT)
    settle(match)
    assert prompts(match, ann) == "Search"
    match.run(15)
    assert prompts(match, ann) == "Talk"


def test_the_level_is_reset_with_players_connected():
    match, ann = with_mission("break_in", poor_link())
    world, bob = match.world, match.join("bob", at=(-9, 0))
    kinds = sorted(world[n].kind for n in world)
    talk(match, ann, TAKE)
    follow(match, ann, "Unlock")
    world.seat(bob.character, world.spawn("car", (-9, 5)))
    twins = {ann.client.world[n] for n in ann.client.world if not world[n].outlasts_reset()}
    assert {"door", "person"} <= {twin.kind for twin in twins}
    code = code_of(world, 1)
    world.reset()
    assert code_of(world, 1) != code
    settle(match)
    check_invariants(world)
    for each in (world, ann.client.world):
        assert sorted(each[n].kind for n in each) == kinds
        assert not any(door.is_open for door in each.every(DoorEntity))
    assert twins.isdisjoint(ann.client.world[n] for n in ann.client.world)
    assert (carried(ann), knows(ann).objective.outcome) == ({Item.KEY: 1}, Outcome.NONE)
    assert (ann.client.controlled, bob.client.controlled) == (ann.character, bob.character)
    assert talk(match, ann, TAKE).outcome == Outcome.RUNNING
