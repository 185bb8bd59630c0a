"""Hosting and joining under asyncio, and admission hooks on a real server, over loopback."""

import asyncio
import logging
import threading
import time
from contextlib import AsyncExitStack, asynccontextmanager

import pytest
from arena import ARENA, Said, Say

from wingmirror.engine import ServerSettings, WingmirrorError, connect, open_server

TOKEN = "s3cret-tökén"


def run(story):
    return asyncio.run(asyncio.wait_for(story, 60))


@asynccontextmanager
async def running(**options):
    async with open_server(ARENA, **options) as host:
        task = asyncio.create_task(host.run_async())
        yield host
    await task


def guest_of(host, name="ann", **options):
    return connect(ARENA, host.invite, name, keep_identity=False, **options)


async def ticks(host, count):
    end = host.world.tick + count
    while host.world.tick < end:
        await asyncio.sleep(1 / 60)


def test_two_matches_and_their_players_share_one_loop_and_large_messages_cross():
    async def play(name):
        async with running() as host, guest_of(host, name) as guest:
            guest.client.request(Say(name * 10_000))
            async for frame in guest.frames():
                assert guest.client.character in frame
                if Said(guest.client.character, name * 10_000) in guest.client.take_events():
                    host.close("Full time.")
            return guest.client.ended

    async def story():
        return await asyncio.gather(play("ann"), play("bob"))

    assert run(story()) == ["Full time."] * 2


def test_a_host_wakes_once_for_each_tick():
    async def story():
        host, wakes = await asyncio.to_thread(open_server, ARENA), []
        await host.run_async(lambda: wakes.append(None) or host.world.tick >= 20)
        return len(wakes)

    assert run(story()) < 30


@pytest.mark.parametrize("how", ["close", "close_async", "cancel"])
def test_a_match_that_waits_to_say_goodbye_holds_up_no_other(how):
    async def story():
        async with running() as other, AsyncExitStack() as stack:
            host = open_server(ARENA)
            task = asyncio.create_task(host.run_async())
            guest = await stack.enter_async_context(guest_of(host))
            await guest.join_async()
            # The guest is not polled now, so the goodbye goes unanswered.
            if how == "close":
                host.close()
            elif how == "cancel":
                task.cancel()
            else:
                stack.push_async_callback(asyncio.wait, [asyncio.create_task(host.close_async())])
            await ticks(other, 5)
            assert not task.done()
            async for _ in guest.frames():
                pass
            assert guest.client.ended == "The server has shut down."
            await asyncio.wait([task])
            open_server(ARENA, port=host.port).close()

    run(story())


def test_a_port_can_be_opened_again_straight_after_a_close_that_did_not_wait():
    host = open_server(ARENA)
    host.close(wait=False)
    open_server(ARENA, port=host.port).close()


def test_a_slow_hook_holds_up_no_tick_and_no_other_player():
    release = threading.Event()

    def admit(applicant):
        return applicant.name == "bob" or (release.wait(50) and applicant.token == TOKEN)

    async def story():
        async with running(admit=admit, settings=ServerSettings(admit_seconds=50.0)) as host:
            with guest_of(host, token=TOKEN) as ann, guest_of(host, "bob") as bob:
                joining = asyncio.create_task(ann.join_async())
                await bob.join_async()
                await ticks(host, 5)
                assert [player.name for player in host.players()] == ["bob"]
                release.set()
                await joining

    run(story())


def test_an_async_hook_runs_in_the_hosts_loop_and_is_cancelled_when_its_time_is_up():
    async def story():
        cancelled = asyncio.Event()

        async def admit(applicant):
            assert threading.current_thread() is threading.main_thread()
            try:
                return applicant.token == TOKEN or await asyncio.Event().wait()
            except asyncio.CancelledError:
                cancelled.set()
                raise

        async with running(admit=admit, settings=ServerSettings(admit_seconds=0.3)) as host:
            with guest_of(host, token=TOKEN) as ann, guest_of(host, "eve") as eve:
                await ann.join_async()
                with pytest.raises(WingmirrorError, match="took too long to check you"):
                    await eve.join_async()
            await cancelled.wait()

    run(story())


def test_an_async_hook_works_with_no_loop_and_its_failure_refuses_without_logging_the_token(caplog):
    async def admit(applicant):
        return {"good": True}[applicant.token]

    caplog.set_level(logging.DEBUG)
    with open_server(ARENA, admit=admit) as host:
        with guest_of(host, token="good") as ann, guest_of(host, "eve", token=TOKEN) as eve:
            deadline = time.perf_counter() + 50
            while not (ann.client.ready and eve.client.ended) and time.perf_counter() < deadline:
                for each in (host, ann, eve):
                    each.poll()
                time.sleep(1 / 60)
            assert ann.client.ready
            assert eve.client.ended == "the server could not check you: try again"
        assert (host.counters().faults, host.counters().refusals) == (1, {"unchecked": 1})
    assert "KeyError: '[token]'" in caplog.text
    assert "s3cret" not in caplog.text + repr([vars(record) for record in caplog.records])
