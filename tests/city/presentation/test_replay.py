"""Watching a recording of the city: its shots and blasts, and the real window."""

import time
from dataclasses import replace

import numpy as np
import pytest
from recordings import SAMPLE, opened
from stories import flat, tap

from wingmirror.city.game import CITY
from wingmirror.city.presentation.replayed_shots import weapon_effects_of
from wingmirror.city.rules.items.bags import Item, Stack
from wingmirror.city.rules.messages import UseItem
from wingmirror.engine import World
from wingmirror.engine.recording.playback import Playback
from wingmirror.engine.recording.recorder import Recorder
from wingmirror.lab import Match

PATIENCE = 60


def test_shots_and_blasts_are_seen_again(tmp_path):
    def arm(world, character, name):
        for item in (Item.GUN, Item.BULLETS, Item.LAUNCHER, Item.ROCKETS):
            character.bag.add(Stack(item))

    match = Match(flat(), game=replace(CITY, joined=arm))
    van = match.world.spawn("van", (25, 0))
    with Recorder(match.server, tmp_path / "it.wmr"):
        ann = match.join("ann", at=(0, 0))
        for weapon in (Item.GUN, Item.LAUNCHER):
            ann.client.request(UseItem(Stack(weapon)))
            match.run(0.5)
            tap(ann, "fire")
            match.run(0.3)
        match.run(0.8)
    world = World(CITY, flat(), authoritative=False)
    playback, weapon_effects = Playback(opened((tmp_path / "it.wmr").read_bytes()), CITY), []
    for at in np.arange(0, playback.duration, 0.1):
        effects, _ = playback.effects_and_events(at, at + 0.1)
        weapon_effects += weapon_effects_of(effects, playback.frame(at + 0.1, (0, 0)), world)
    assert [sight.name for sight in weapon_effects] == ["shot", "launch", "blast"]
    assert (weapon_effects[0].shooter, weapon_effects[0].struck) == (ann.character, van)
    assert [sight.end[0] for sight in weapon_effects[::2]] == pytest.approx([22.4, 22.4], abs=0.5)


def test_a_recording_is_paused_sought_sped_up_and_flown_through_in_a_real_window(desktop):
    process = desktop.start("replay", SAMPLE)
    deadline = time.perf_counter() + 2 * PATIENCE

    def wait_for(title):
        while not (window := desktop.xdotool("search", "--onlyvisible", "--name", title)):
            assert process.poll() is None, process.stderr.read()
            assert time.perf_counter() < deadline, f"the title never matched {title}"
            time.sleep(0.05)
        return window

    def press(keys, title):
        desktop.xdotool("key", *keys.split())
        wait_for(title)

    window = wait_for("/ 0:21 - Playing at 1x - Following ann")
    desktop.xdotool("windowfocus", "--sync", window)
    press("space Home", "0:00 / 0:21 - Paused")
    press("Right Right Right Left", "0:10 / 0:21 - Paused at 1x - Following ann$")
    # A seventh of the way along the bar, when bob is there too.
    desktop.xdotool("mousemove", "--window", window, 315, 652, "click", 1)
    wait_for("0:03 / 0:21")
    press("f", "Following bob$")
    desktop.xdotool("keydown", "w")
    wait_for("Free camera")
    desktop.xdotool("keyup", "w")
    press("Up Up Up space", "0:21 / 0:21 - Paused at 8x")
    desktop.xdotool("key", "Escape")
    assert process.communicate(timeout=PATIENCE) == ("", "")
    assert process.returncode == 0
