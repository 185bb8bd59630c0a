"""Lanes while the graph is being joined up. Here traffic always keeps right."""

from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np
import shapely

from wingmirror.level.curves import Path, as_points, cut, offset
from wingmirror.level.format import Point
from wingmirror.level.ground import half_width
from wingmirror.level.lanes.spans import Span


class Rank(IntEnum):
    PROPER = 0
    FROM_THE_WRONG_LANE = 1
    U_TURN = 2


@dataclass(slots=True, eq=False)
class Track:
    path: Path
    speed_limit: float
    # The width of a street lane, and the width that a connector's vehicles sweep.
    width: float
    # The rest is a connector's, but for `next`. Of those that leave a lane and lead anywhere,
    # only the ones of the best rank are kept.
    source: "Track | None" = None
    rank: Rank = Rank.PROPER
    junction: int | None = None
    next: list["Track"] = field(default_factory=list)

    def direction(self, at_end: bool) -> complex:
        step = complex(self.path[-1] - self.path[-2] if at_end else self.path[1] - self.path[0])
        return step / abs(step)


@dataclass(slots=True, eq=False)
class Carriageway:
    """One direction of a road."""

    span: Span
    start: Point
    end: Point
    # From the leftmost to the kerb. A road inside a junction has none.
    lanes: list[Track]
    # The middle of its lanes, inside the junction at its start and inside the one at its end.
    # For a road that is all inside one, the first is the whole of it.
    head: Path
    tail: Path


def carriageways(span: Span) -> list[Carriageway]:
    road, ways = span.road, []
    for end, count in enumerate((road.lanes_forward, road.lanes_backward)):
        if not count:
            continue
        line, edge = span.leaving(end), half_width(road)
        middle = edge - count * road.lane_width / 2
        if span.inner:
            lanes, head, tail = [], offset(line, middle), line[:0]
        else:
            first, last = span.trims[end], span.length - span.trims[1 - end]
            centre = cut(line, first, last)
            rights = edge - (np.arange(count, 0, -1) - 0.5) * road.lane_width
            lanes = [Track(offset(centre, r), road.speed_limit, road.lane_width) for r in rights]
            head, tail = (offset(cut(line, *s), middle) for s in ((0, first), (last, span.length)))
        ways.append(Carriageway(span, span.ends[end], span.ends[1 - end], lanes, head, tail))
    return ways


def index_of(tracks: list[Track]) -> shapely.STRtree:
    return shapely.STRtree([shapely.LineString(as_points(track.path)) for track in tracks])
