"""Runs an admission hook where it cannot hold up a tick: on a thread, or as an asyncio task."""

import asyncio
import contextlib
import inspect
import threading
from collections.abc import Awaitable
from concurrent.futures import Future, InvalidStateError

from wingmirror.engine.server.admission import Refusal
from wingmirror.engine.server.admission_hook import AdmissionHook, Applicant, check_hook

# A thread cannot be stopped, so a hook that hangs could otherwise take any number of them. This is
# as many as there may be pending connections.
MAX_THREADS = 256


def running_loop() -> asyncio.AbstractEventLoop | None:
    """Return the event loop that this thread is running, if any."""
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


async def awaited(answer: Awaitable[object], seconds: float | None = None) -> object:
    return await asyncio.wait_for(answer, seconds)


class HookRunner:
    """Starts a hook for each applicant. An `async` one runs in the server's loop, if it has one."""

    def __init__(self, hook: AdmissionHook, seconds: float) -> None:
        """The server waits for an answer for so many `seconds`."""
        check_hook(hook)
        self._hook, self._seconds = hook, seconds
        self._threads = threading.Semaphore(MAX_THREADS)

    def __call__(self, applicant: Applicant) -> Future[object]:
        loop = running_loop()
        if loop is not None and inspect.iscoroutinefunction(self._hook):
            return asyncio.run_coroutine_threadsafe(self._call_async(applicant), loop)
        if not self._threads.acquire(blocking=False):
            raise Refusal("unchecked", "the server is busy checking other players: try again")
        answer: Future[object] = Future()
        threading.Thread(target=self._answer, args=(applicant, loop, answer), daemon=True).start()
        return answer

    async def _call_async(self, applicant: Applicant) -> object:
        verdict = self._hook(applicant)
        assert inspect.isawaitable(verdict)
        return await verdict

    def _answer(
        self, applicant: Applicant, loop: asyncio.AbstractEventLoop | None, answer: Future[object]
    ) -> None:
        # The server cancels the answer when the player has gone, or has waited too long.
        with contextlib.suppress(InvalidStateError):
            try:
                verdict = self._call(applicant, loop)
            except BaseException as error:
                answer.set_exception(error)
            else:
                answer.set_result(verdict)
            finally:
                self._threads.release()

    def _call(self, applicant: Applicant, loop: asyncio.AbstractEventLoop | None) -> object:
        # This outlasts the server's wait, so that the player is told that the time ran out.
        verdict, seconds = self._hook(applicant), self._seconds + 1
        if isinstance(verdict, Future):
            return verdict.result(seconds)
        if not inspect.isawaitable(verdict):
            return verdict
        if loop is None:
            return asyncio.run(awaited(verdict, seconds))
        return asyncio.run_coroutine_threadsafe(awaited(verdict, seconds), loop).result(seconds)
