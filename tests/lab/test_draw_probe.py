"""The probe of what is drawn finds faults that are put into frames, and none in honest ones."""

import pytest
from ferries import FERRIES, Stick
from stories import steps

from wingmirror.bench.scenes import poor_link
from wingmirror.engine.client.contact_groups import ContactGroups
from wingmirror.engine.client.timelines import Timelines
from wingmirror.lab import DrawProbe, Link, Match

FERRY, CRATE = 0, 1


def figures(probe):
    return probe.pop, probe.backward_step, probe.hang, probe.overlap, probe.gap


@pytest.fixture
def scene():
    """A match in which the ferry is near its top speed of 8 m/s, far from the one player."""
    match = Match(game=FERRIES)
    match.run(1.5)
    ann = match.join("ann", Link(100), at=(0, -40), remotes="interpolated")
    return match, ann


def tamper(match, player, probes, change):
    """Show some probes two seconds of frames, of which `change(poses, step)` alters some."""
    first_tick = match.world.tick + 1
    for step in steps(match, 2):
        frame = player.client.frame()
        change(frame.poses, step)
        for probe in probes:
            probe.observe(frame)
    return first_tick


def test_honest_frames_have_no_faults(scene):
    probe = DrawProbe(*scene)
    probe.run(2)
    assert probe.frames > 90
    assert max(figures(probe)) < 0.02


def test_a_pop_is_reported_with_who_when_and_how_much(scene):
    def lift_the_crate(poses, step):
        poses[CRATE, 2] += 3 * (step >= 60)

    of_all, of_ann = DrawProbe(*scene), DrawProbe(*scene, [scene[1].character])
    first_tick = tamper(*scene, [of_all, of_ann], lift_the_crate)
    fault, metres, tick, ids, kinds = offence = of_all.worst["pop"]
    assert (fault, tick, ids, kinds) == ("pop", first_tick + 60, (CRATE,), ("crate",))
    assert metres == of_all.pop == pytest.approx(3 - 2 * 8 / 60, abs=0.05)
    assert str(offence) == f"{metres:.2f} m of pop at tick {tick}: crate 1"
    assert of_ann.worst == {}


def test_a_step_back_that_is_too_short_for_a_pop_is_a_backward_step(scene):
    def set_all_back(poses, step):
        poses[:3, 0] -= 0.3 * (step >= 60)

    tamper(*scene, [probe := DrawProbe(*scene)], set_all_back)
    assert probe.backward_step == pytest.approx(0.3 - 8 / 60, abs=0.02)
    assert probe.pop == 0


def test_what_is_drawn_still_while_it_moves_hangs(scene):
    held = []

    def hold_the_ferry(poses, step):
        if 60 <= step <= 70:
            held.append(poses[FERRY].copy())
            poses[FERRY] = held[0]

    tamper(*scene, [probe := DrawProbe(*scene)], hold_the_ferry)
    assert probe.hang == pytest.approx(10 * 8 / 60, abs=0.15)


@pytest.mark.parametrize(("shift", "overlap", "gap"), [((0, 0, -0.4), 0.4, 0.4), ((3, 0, 0), 0, 3)])
def test_a_crate_that_is_drawn_off_its_place_on_deck_is_found(scene, shift, overlap, gap):
    def move_the_crate(poses, step):
        poses[CRATE, :3] += shift

    tamper(*scene, [probe := DrawProbe(*scene)], move_the_crate)
    assert (probe.overlap, probe.gap) == pytest.approx((overlap, gap), abs=0.03)
    assert set(probe.worst["gap"].ids) == {FERRY, CRATE}


def test_the_servers_own_overlap_does_not_count(scene):
    match, _ = scene
    for x in (0, 0.2):
        match.world.guide(match.world.spawn("crate", (x, 50)))

    def push_together(poses, step):
        poses[poses[:, 1] == 50, 0] *= 0.5

    tamper(*scene, [probe := DrawProbe(*scene)], push_together)
    assert probe.overlap == pytest.approx(0.1, abs=0.01)


def test_teleports_placed_bodies_reused_ids_hitches_and_long_gaps_are_no_pops(scene):
    match, ann = scene
    world, probe = match.world, DrawProbe(match, ann)
    box = world.spawn("crate", (0, 50))
    probe.run(1)
    world.teleport(box, (20, 50))
    probe.run(0.5)
    world.place(box, world.standing("crate", (40, 50)))
    probe.run(0.5)
    world.despawn(box)
    assert world.spawn("crate", (60, 50)) == box
    probe.run(0.5)
    ann.paused = True
    probe.run(0.5)
    ann.paused = False
    probe.run(0.5)
    ann.link.cut(3.5)
    probe.run(5)
    assert probe.frames > 250
    assert probe.pop < 0.02


def test_a_forgiving_probe_leaves_out_the_easing_of_wrong_guesses():
    match = Match(game=FERRIES, seed=1)
    ann, bob = (match.join(name, poor_link()) for name in ("ann", "bob"))
    strict, forgiving = (DrawProbe(match, ann, forgiving=each) for each in (False, True))
    for step in steps(match, 5):
        bob.input = Stick(x=1 if step // 25 % 2 else -1)
        strict.observe()
        forgiving.observe()
    assert strict.pop > 0.03
    assert max(figures(forgiving)) < 0.02


@pytest.mark.parametrize("is_broken", [False, True])
def test_it_does_not_forgive_pushing_a_rival_who_is_drawn_in_the_past(monkeypatch, is_broken):
    def leave_remotes_in_the_past(timelines, focus, gap_ticks, reconciled=Timelines.reconciled):
        reconciled(timelines, focus._replace(in_reach=set()), gap_ticks)

    if is_broken:
        monkeypatch.setattr(Timelines, "reconciled", leave_remotes_in_the_past)
        monkeypatch.setattr(ContactGroups, "grow", lambda *_: None)
    match = Match(game=FERRIES)
    ann, bob = (match.join(name, Link(100)) for name in ("ann", "bob"))
    probe = DrawProbe(match, ann, forgiving=True)
    probe.run(1.5)
    ann.input = Stick(x=1)
    probe.run(3)
    assert match.world[bob.character].position[0] > 6
    assert (probe.overlap > 0.3, probe.gap > 0.3) == (is_broken, is_broken)
