"""The numbers that shape lanes and junctions."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class LaneSettings:
    # Metres. A lane ends this far short of the tarmac of the roads that it meets,
    corner_room: float = 6.0
    # and this far short of a footway that crosses it within this distance of its end.
    short_of_crossing: float = 2.5
    crossing_reach: float = 35.0
    # Roads that part at less than this angle (rad) share tarmac, for up to this many metres.
    fork_angle: float = 1.0
    longest_fork: float = 50.0
    # Metres. A truck cannot wait on a shorter lane without blocking the junction behind it, so
    # the junctions at its ends become one, up to this size. A larger one would admit too few cars.
    shortest_lane: float = 11.0
    widest_junction: float = 70.0
    # The share of its road that a lane keeps, however close its junctions are.
    least_share: float = 0.1
    # The sideways acceleration, in m/s², that sets the speed limit of a turn.
    comfort: float = 3.0
    # Metres of radius: what a truck can follow, and the least that a car can.
    easy_radius: float = 6.0
    least_radius: float = 4.0
    # Metres by which the line of a turn may cut the corner of the tarmac.
    corner_cut: float = 2.0
    # Half the width that a vehicle sweeps, as a share of its lane's. A turning one cuts the corner.
    sweep_straight: float = 0.37
    sweep_turning: float = 0.48
    # Metres between two lines at which their vehicles cannot pass each other,
    passing_room: float = 2.3
    # and for how many metres two lanes may be that near: enough to cross, but not to coincide.
    longest_overlap: float = 8.0
    # Metres to each side that a U-turn needs free of buildings, walls, water and bays.
    turning_room: float = 2.0
    # Metres between the cut ends of a dual carriageway, at most, for a U-turn to join them.
    widest_median: float = 35.0
    # Metres of lane. Cars would only go round and round a smaller scrap of road.
    least_circuit: float = 100.0


LANES = LaneSettings()
