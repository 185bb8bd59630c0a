import threading
from concurrent import futures

from stories import new_match

from wingmirror import Input
from wingmirror.bench.scenes import driver, poor_link
from wingmirror.chat import Say
from wingmirror.engine.server import snapshot_sender


class Thread:
    """Stands in for the thread, and does each job as soon as it could, or else as late."""

    def __init__(self, is_late):
        self._is_late, self._job = is_late, None

    def submit(self, *job):
        future = futures.Future()
        self._job = lambda: future.set_result(job[0](*job[1:]))
        if not self._is_late:
            self._work()
        return future

    def wait(self, *arguments):
        self._work()
        return futures.wait(*arguments)

    def _work(self):
        if job := self._job:
            self._job = None
            job()


def all_that_is_sent(match):
    """Play with players who drive, chat, die, leave and take each other's slots."""
    sent = []

    def join(number):
        player, _ = driver(match, (number * 5, 0), poor_link())
        player.input, update = Input(throttle=0.5, steer=0.3), player.client.update
        player.client.update = lambda now: (sent.extend(player._channel.datagrams_in), update(now))
        return player

    first, second = join(0), join(1)
    first.client.request(Say("hello"))
    match.run(0.5)
    match.world.despawn(second.character)
    match.run(0.3)
    match.leave(first)
    third = join(2)
    match.server.reset()
    match.run(0.7)
    assert third.character in third.client.world
    return sent


def test_when_the_thread_does_its_work_changes_no_byte(monkeypatch):
    runs = []
    for is_late in (False, True):
        match, thread = new_match(), Thread(is_late)
        monkeypatch.setattr(snapshot_sender, "wait", thread.wait)
        match.server.snapshots._thread = thread
        runs.append(all_that_is_sent(match))
    assert len(runs[0]) > 100
    assert runs[0] == runs[1]


def test_the_world_steps_while_the_thread_writes_the_last_ticks_snapshots(monkeypatch):
    match, has_stepped = new_match(), threading.Event()
    ann = match.join("ann")
    match.server.snapshots.start_thread()
    match.server.after_step.append(has_stepped.set)
    match.server.after_capture.append(has_stepped.clear)
    write, waits = snapshot_sender.write_snapshots, []

    def write_after_the_next_step(*arguments):
        waits.append(has_stepped.wait(30))
        return write(*arguments)

    monkeypatch.setattr(snapshot_sender, "write_snapshots", write_after_the_next_step)
    ann.input = Input(move_x=1)
    match.run(1)
    match.server.snapshots.finish(0)
    assert waits == [True] * 59
    assert ann.client.frame()[ann.character].position[0] > 2
    has_stepped.set()
