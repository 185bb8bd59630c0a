"""A game's input as whole numbers, and runs of those as a packet carries them."""

from collections.abc import Iterable, Iterator
from operator import contains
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
        for (name, field), now, usual in zip(
            self._fields.items(), self.for_one_tick(steps, before), self.neutral, strict=True
        ):
            if now != usual:
                values[name] = field.type(now * field.step)
        return self._cls(**values)

    def for_one_tick(self, steps: Steps, before: Steps) -> Steps:
        """With each press as 1 or 0, so that it gives that tick's input after the neutral one."""
        values = list(steps)
        for i in self._press_places:
            values[i] = int(values[i] != before[i] and _has_risen(values[i], before[i]))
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

    def unpack(self, numbers: list[int]) -> Iterator[Steps]:
        """Newest first, so that a reader can stop at the inputs that it already has."""
        rest = iter(numbers)
        last, count = self.neutral, 0
        for code in rest:
            repeats = max(-code, 1)
            count += repeats
            if count > MAX_INPUTS or code >= 1 << len(last):
                raise ProtocolError("an input packet holds too much")
            if code > 0:
                values = list(last)
                while code:
                    lowest = (code & -code).bit_length() - 1
                    values[lowest], code = self._value(rest, lowest), code & code - 1
                last = tuple(values)
            for _ in range(repeats):
                yield last

    def _value(self, rest: Iterator[int], index: int) -> int:
        value = next(rest, None)
        if value is None or value not in self._ranges[index]:
            raise ProtocolError("an input is cut short or out of range")
        return value
