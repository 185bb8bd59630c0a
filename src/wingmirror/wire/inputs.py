"""A game's input as whole numbers, and runs of those as a packet carries them."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import compress
from operator import contains, ne
from typing import Any

from wingmirror.errors import ProtocolError
from wingmirror.world.fields import input_fields

# One number for each field. That of a press counts the presses so far, so that whichever input
# gets through next still shows it.
Steps = tuple[int, ...]
PRESS_COUNTS = 64
# The most ticks that one packet repeats: about half a second.
MAX_INPUTS = 32


def _has_risen(count: int, before: int) -> bool:
    return 0 < (count - before) % PRESS_COUNTS < PRESS_COUNTS // 2


class InputCodec:
    def __init__(self, cls: type) -> None:
        self._cls = cls
        self._fields = input_fields(cls)
        self.presses = [name for name, field in self._fields.items() if field.is_press]
        self.neutral = self.to_steps(cls(), dict.fromkeys(self.presses, 0))
        self._press_places = [list(self._fields).index(name) for name in self.presses]
        self._defaults = {
            name: field.type(steps * field.step)
            for (name, field), steps in zip(self._fields.items(), self.neutral, strict=True)
        }
        self._ranges = [
            range(PRESS_COUNTS) if f.is_press else range(f.to_steps(f.low), f.to_steps(f.high) + 1)
            for f in self._fields.values()
        ]
        # A player's input mostly stays as it was in their last packet.
        self._changed = lru_cache(512)(self._change)

    def to_steps(self, wish: Any, press_counts: dict[str, int]) -> Steps:
        return tuple(
            press_counts[name] % PRESS_COUNTS
            if field.is_press
            else field.to_steps(getattr(wish, name))
            for name, field in self._fields.items()
        )

    def to_input(self, steps: Steps, before: Steps) -> Any:
        """The input for a tick. A press is true if its count has gone up since `before`."""
        values = dict(self._defaults)
        steps = self.for_one_tick(steps, before)
        for (name, field), now in compress(
            zip(self._fields.items(), steps, strict=True), map(ne, steps, self.neutral)
        ):
            values[name] = field.type(now * field.step)
        return self._cls(**values)

    def for_one_tick(self, steps: Steps, before: Steps) -> Steps:
        """With each press as 1 or 0, so that it gives that tick's input after the neutral one."""
        values = list(steps)
        for i in self._press_places:
            values[i] = 1 if steps[i] != before[i] and _has_risen(steps[i], before[i]) else 0
        return tuple(values)

    def of_one_tick(self, steps: Steps) -> Any:
        """The input that `for_one_tick` stands for."""
        if len(steps) != len(self._ranges) or not all(map(contains, self._ranges, steps)):
            raise ProtocolError("an input is cut short or out of range")
        return self.to_input(steps, self.neutral)

    def pack(self, newest_first: Iterable[Steps]) -> list[int]:
        """Each input is a mask and the values that differ from the one before it in the list.

        A number -n stands for n inputs that do not differ.
        """
        numbers: list[int] = []
        last, repeating = self.neutral, False
        for steps in newest_first:
            if steps != last:
                changed = [i for i, value in enumerate(steps) if value != last[i]]
                numbers += (sum(1 << i for i in changed), *(steps[i] for i in changed))
            elif repeating:
                numbers[-1] -= 1
            else:
                numbers.append(-1)
            last, repeating = steps, steps == last
        return numbers

    def unpack(self, numbers: list[int], most: int = MAX_INPUTS + 1) -> list[Steps]:
        """Newest first, and only so many, so that a reader can stop at those that it has."""
        inputs: list[Steps] = []
        last, at = self.neutral, 0
        while at < len(numbers) and len(inputs) < most:
            if (code := numbers[at]) > 0:
                start, at = at, at + 1 + code.bit_count()
                inputs.append(last := self._changed(last, *numbers[start:at]))
            else:
                inputs += [last] * min(-code or 1, MAX_INPUTS + 1)
                at += 1
            if len(inputs) > MAX_INPUTS:
                raise ProtocolError("an input packet holds too much")
        return inputs[:most]

    def first_in(self, numbers: list[int]) -> list[int]:
        """Those of them that give the newest input."""
        return numbers[: 1 + max(numbers[0], 0).bit_count()]

    def _change(self, steps: Steps, mask: int, *new: int) -> Steps:
        if mask >> len(steps):
            raise ProtocolError("an input packet holds too much")
        values = list(steps)
        for value in new:
            place = (mask & -mask).bit_length() - 1
            if value not in self._ranges[place]:
                break
            values[place], mask = value, mask & mask - 1
        if mask:
            raise ProtocolError("an input is cut short or out of range")
        return tuple(values)
