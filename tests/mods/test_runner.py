"""Events, timers, faults, reloading, and recordings of a server with mods."""

from dataclasses import replace

import pytest
from arena import ARENA
from mod_stories import answer, modded, verifies
from stories import driven, flat, tap, until

from wingmirror import WingmirrorError
from wingmirror.city.game import CITY
from wingmirror.city.rules.people.injuries import hurt
from wingmirror.engine.recording.playback import Playback
from wingmirror.engine.recording.reader import open_recording
from wingmirror.engine.recording.recorder import Recorder
from wingmirror.lab import Match
from wingmirror.mods import Mod
from wingmirror.mods.runner import ModRunner


def test_each_event_is_raised_once_and_in_order():
    mod, seen = Mod("log"), []
    for name in "start", "stop", "reset", "join", "leave", "death", "respawn", "enter", "exit":
        getattr(mod, f"on_{name}")(lambda *a, name=name: seen.append((name, *map(str, a[:1]))))
    mod.on_reach((0, 60), 8, lambda player: seen.append(("reach", player.name)))
    match, ann, player = modded(mod)
    mod.spawn_vehicle("car", (0, -2.2), 0)
    for step in (
        lambda: tap(ann, "use"),
        lambda: player.vehicle.move_to((0, 62)),
        lambda: tap(ann, "use"),
        lambda: setattr(player, "health", 0),
        lambda: player.move_to((0, 0)),
        match.server.reset,
    ):
        step()
        match.run(0.6)
    assert mod.players == [player]
    match.close()
    assert [" ".join(each) for each in seen] == [
        *("start", "join ann", "enter ann", "reach ann", "exit ann", "death ann", "respawn ann"),
        *("reset", "leave ann", "stop"),
    ]


def test_a_crash_names_both_vehicles():
    mod, crashes = Mod("bang"), []
    mod.on_crash(crashes.append)
    match, _, _ = modded(mod)
    van = mod.spawn_vehicle("van", (20, 30), 0)
    mod.spawn_vehicle("truck", (20, 33.5), 0)
    driven(match.world, (10, 30), speed=15)
    until(match, lambda: len(crashes) >= 2, 1)
    assert {(c.vehicle.model, c.other.model) for c in crashes} == {("car", "van"), ("van", "car")}
    assert next(each.speed for each in crashes if each.vehicle is van) > 4


def test_a_death_names_the_killer():
    mod, deaths = Mod("kills"), []
    mod.on_death(lambda *who: deaths.append(who))
    match, ann, bob, victim, killer = modded(mod, names=("ann", "bob"))
    hurt(match.world[ann.character], 100, by=match.world[bob.character])
    killer.health = 0
    match.run(0.1)
    assert deaths == [(victim, killer), (killer, None)]


def test_timers_and_scripts_keep_time_and_can_be_cancelled():
    mod, seen = Mod("clock"), []

    def script(name):
        for _ in range(3):
            seen.append((name, round(mod.time * 60)))
            yield 0.1

    ticking = mod.every(0.25, lambda: seen.append(("every", round(mod.time * 60))))
    mod.after(0.1, script, "a")
    stopped = mod.after(0.5, script, "b")
    mod.after(0.55)(lambda: (ticking.cancel(), stopped.cancel()))
    Match(flat(), mods=[mod]).run(1)
    assert seen == [("a", 7), ("a", 13), ("every", 16), ("a", 19), ("b", 31), ("every", 31)]


def served(*mods):
    """Return a match whose mods' faults are contained, as on a real server."""
    match = Match(flat())
    return match, ModRunner(match.server, mods)


def test_a_mod_that_raises_is_logged_and_all_else_goes_on(caplog):
    bad, good = Mod("bad"), Mod("good")
    bad.on_join(lambda player: 1 / 0)
    bad.command("quit")(lambda player: exit())
    bad.every(0, lambda: {}["key"])
    good.on_join(lambda player: player.tell("hello"))
    match, runner = served(bad, good)
    ann = match.join("ann")
    until(match, lambda: ann.screen.chat == ["hello"])
    assert "The mod bad failed" in answer(match, ann, "/quit")
    match.run(0.5)
    assert "ZeroDivisionError" in caplog.text
    assert "Traceback" in caplog.text
    assert len(caplog.records) == 10 < runner.entries[0].faults
    assert ann.client.ended is None


def test_in_a_match_a_fault_fails_the_test():
    mod = Mod("bad")
    mod.on_join(lambda player: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        modded(mod)


SOURCE = """
import random
from wingmirror.mods import Mod
mod = Mod("taxi")

@mod.on_start
def start():
    mod.store["starts"] = mod.store.get("starts", 0) + 1
    mod.show_marker("{word}", (9, 9))

@mod.command("ride")
def ride(player):
    car = mod.spawn_vehicle("car", (random.uniform(20, 40), 0), lent=True)
    player.enter(car)
    player.cash += random.randrange(1, 99)
    player.protected, player.activity, player.team = True, "a ride", "{word}"
    mod.spawn_vehicle("van", (random.uniform(20, 40), 15), lent=True).ram(player)
    player.tell("{word}")
"""


def test_a_reload_replaces_a_mod_under_its_players_and_the_recording_needs_neither(
    tmp_path, caplog
):
    file = tmp_path / "taxi_mod.py"
    file.write_text("mod = (", encoding="utf-8")
    match, runner = served(file)
    assert (runner.entries[0].state, "SyntaxError" in caplog.text) == ("failed", True)
    with Recorder(match.server, tmp_path / "it.wmr"):
        ann = match.join("ann")
        file.write_text(SOURCE.format(word="old"), encoding="utf-8")
        runner.reload("taxi_mod")
        assert answer(match, ann, "/ride") == "old"
        file.write_text(SOURCE.format(word="new") + "raise ValueError('oops')", encoding="utf-8")
        with pytest.raises(WingmirrorError, match=r"ValueError: oops\. The old one runs on"):
            runner.reload("taxi")
        match.run(1)
        assert (list(ann.screen.markers), len(match.world)) == (["old"], 4)
        file.write_text(SOURCE.format(word="new"), encoding="utf-8")
        runner.reload("taxi")
        [player] = runner["taxi"].players
        assert (len(match.world), player.protected, player.activity) == (1, False, None)
        assert answer(match, ann, "/ride") == "new"
        assert (list(ann.screen.markers), runner["taxi"].store["starts"]) == (["new"], 2)
        match.server.reset()
        match.run(0.5)
    file.unlink()
    assert verifies(tmp_path / "it.wmr")
    with open_recording(tmp_path / "it.wmr") as recording:
        frame = Playback(recording, CITY).frame(1, (0, 0))
        assert sorted(frame[each].kind for each in frame) == ["car", "person", "person", "van"]


def test_the_store_and_permissions_outlast_a_restart_with_what_was_done_at_leaving(tmp_path):
    cash = []

    def visit():
        mod = Mod("gift")
        mod.on_leave(lambda player: mod.store.setdefault("left", []).append(player.name))
        mod.on_leave(lambda player: setattr(player, "cash", player.cash + 5))
        mod.on_join(lambda player: cash.append(player.cash))
        mod.on_stop(lambda: mod.store["left"].append("stop"))
        with Match(flat(), mods=[mod], save=tmp_path / "save") as match:
            match.join("ann")
            [player] = mod.players
            found = dict(mod.store), player.has_permission("police")
            match.mods.grant(player.id, "police")
            return repr(found)

    assert [visit(), visit()] == ["({}, False)", "({'left': ['ann', 'stop']}, True)"]
    assert cash == [0, 5]


def test_a_mod_replaces_a_shipped_one_of_its_name_and_another_game_takes_none():
    own = Mod("races")
    assert Match(flat(), mods=["races", "derby", own]).mods["races"] is own
    with pytest.raises(WingmirrorError, match="another mod is called x"):
        Match(flat(), mods=[Mod("x"), Mod("x")])
    with pytest.raises(WingmirrorError, match=r"Cannot read the mod nowhere\.py"):
        Match(flat(), mods=["nowhere.py"])
    with pytest.raises(WingmirrorError, match="Mods are for the city"):
        Match(game=ARENA, mods=[])
    assert Match(flat(), game=replace(CITY, name="mine"), mods=["dealer"]).mods["dealer"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_mod_runs_however_it_was_saved_and_a_traceback_quotes_what_ran(
    tmp_path, caplog, encoding
):
    file = tmp_path / "cafe.py"
    source = "from wingmirror.mods import Mod\r\nmod = Mod('cafe')\r\n"
    source += "mod.store['é'] = '€'\r\nmod.after(0, lambda: 1 / 0)  # Zoë"
    file.write_bytes(source.encode(encoding))
    match, runner = served(file)
    file.write_text("# edited\n" * 9, encoding="utf-8")
    match.run(0.1)
    assert dict(runner["cafe"].store) == {"é": "€"}
    assert "1 / 0)  # Zoë" in caplog.text
