"""The lanes and the speed limit that a street's tags ask for."""

from typing import NamedTuple

from wingmirror.level.osm import values
from wingmirror.level.osm.highways import STREETS, class_of
from wingmirror.level.osm.settings import TOWN
from wingmirror.level.osm.summary import Summary
from wingmirror.level.osm.values import Tags

_MOST_LANES = 8
_SERVICE_KMH = 20
_MINOR = ("residential", "living_street", "service", "track")


class Style(NamedTuple):
    """In the order of a road's fields."""

    forward: int
    backward: int
    lane_width: float
    speed_limit: float

    def reversed(self) -> "Style":
        return self._replace(forward=self.backward, backward=self.forward)

    @property
    def flow(self) -> tuple[bool, bool]:
        return self.forward > 0, self.backward > 0

    @property
    def half_width(self) -> float:
        return (self.forward + self.backward) * self.lane_width / 2


def style_of(tags: Tags, summary: Summary) -> Style:
    def count(key: str, least: int = 0) -> int:
        return int(values.read(tags, key, values.whole, (least, 2 * _MOST_LANES), summary) or 0)

    direction = values.read(tags, "oneway", values.direction, (-1, 1), summary)
    if direction is None:
        circular = tags.get("junction") in ("roundabout", "circular")
        direction = circular or class_of(tags) == "motorway"
    total = count("lanes", least=1)
    if direction:
        lanes = total or (2 if tags["highway"] in ("motorway", "trunk") else 1)
        forward, backward = (lanes, 0) if direction > 0 else (0, lanes)
    else:
        forward, backward = count("lanes:forward"), count("lanes:backward")
        total -= count("lanes:both_ways")
        forward = forward or max(total - backward if backward else (total + 1) // 2, 1)
        backward = backward or max(total - forward, 1)
    width = TOWN.narrow_lane if class_of(tags) in _MINOR else TOWN.lane_width
    key = "maxspeed" if "maxspeed" in tags else "maxspeed:forward"
    limit = values.read(tags, key, values.speed, (1, 70), summary)
    return Style(
        min(forward, _MOST_LANES),
        min(backward, _MOST_LANES),
        TOWN.single_lane if forward + backward == 1 else width,
        round(limit or STREETS.get(class_of(tags), _SERVICE_KMH) / 3.6, 2),
    )
