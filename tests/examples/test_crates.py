import time

from wingmirror.engine import Mode
from wingmirror.lab import Link, Match

PATIENCE = 60


def dormant(world):
    return world.counts()[Mode.DORMANT]


def test_a_thrown_ball_is_there_before_the_server_has_heard_of_it(crates):
    match = Match(game=crates.GAME)
    ann = match.join("ann", Link(rtt_ms=300))
    match.run(1)
    ann.input = crates.Keys(throw=True)
    match.run(0.1)
    assert not match.world.every(crates.Ball)
    for _ in range(40):
        assert [drawn.kind for drawn in ann.client.frame().values()].count("ball") == 1
        match.step()


def test_crates_wake_when_hit_go_back_on_request_and_doze_again(crates):
    match = Match(game=crates.GAME)
    ann = match.join("ann")
    match.run(0.5)
    assert dormant(ann.client.world) == len(crates.SPOTS) > 300
    ann.input = crates.Keys(aim=1.57, throw=True)
    match.run(2.2)
    assert len(crates.SPOTS) - 30 < dormant(ann.client.world) < len(crates.SPOTS)

    ann.client.request(crates.Tidy())
    match.run(0.3)
    [answer] = ann.client.take_events()
    assert answer.crates > 0
    match.leave(ann)
    match.run(6)
    assert dormant(match.world) == len(crates.SPOTS)


def test_one_copy_hosts_and_another_joins_with_neither_panda3d_nor_the_city(
    crates, start, tmp_path
):
    host = start("crates.py", "--invite-file", "invite", "--seconds", PATIENCE)
    while host.poll() is None and not (tmp_path / "invite").exists():
        time.sleep(0.1)
    guest = start(
        "-X", "importtime", "crates.py", "--join", "--invite-file", "invite", "--seconds", 3
    )
    _, errors = guest.communicate(timeout=PATIENCE)
    assert guest.returncode == 0, errors[-500:]
    assert host.poll() is None
    loaded = [line.rpartition("|")[2].strip() for line in errors.splitlines()]
    assert "wingmirror.engine" in loaded
    banned = ("panda3d", *(f"wingmirror.{name}" for name in ("game", "level", "parts", "view")))
    assert not [module for module in loaded if module.startswith(banned)]


def test_a_bad_invite_gives_one_line(crates, start):
    process = start("crates.py", "--join", "--invite-file", "crates.py")
    _, errors = process.communicate(timeout=PATIENCE)
    assert process.returncode == 1
    assert len(errors.splitlines()) == 1
