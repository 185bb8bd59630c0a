"""The physics world: Rapier's static geometry and bodies, its step, and spatial queries."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from math import dist, hypot
from typing import NamedTuple

import numpy as np
import rapier3d as rapier

from wingmirror.engine.physics.body import TILTS, Body, BodyHooks, groups, isometry, shape_of
from wingmirror.engine.physics.geometry import Geometry
from wingmirror.engine.physics.loads import Load
from wingmirror.engine.physics.numbers import LIMIT, check_vector
from wingmirror.engine.physics.query_colliders import QueryColliders
from wingmirror.engine.physics.shapes import BODIES, EVERYTHING, STATIC, Capsule, Solid
from wingmirror.engine.physics.statics import hull_of, static_colliders
from wingmirror.errors import WingmirrorError
from wingmirror.vectors import AT_REST, NO_TURN, State, Vec, compose, from_spin, rotate

GRAVITY = 9.81
STATIC_FRICTION = 0.7
# m/s. This much of any knock is absorbed, so that a springy body comes to rest.
SOFT_KNOCK = 0.5
# Metres: more than a step of float32 anywhere on a level.
_HAIR = 0.002
# Metres by which a query or a shape may exceed its sphere, for float32 and for its tilt.
_SLACK = 0.05
# A query-only collider costs about as much as refreshing this many colliders.
_QUERY_ONLY_COST = 300
# With more stale places than this, checking each query against them costs more than a refresh.
_MOST_STALE = 64
# Metres from a body within which another's wheels may reach it.
_WHEELS_REACH = 0.75


class Hit(NamedTuple):
    distance: float
    normal: Vec
    # The key of the body that was hit, or None for static geometry.
    key: int | None


class WheelLoad(NamedTuple):
    floor: Body
    # In newtons.
    force: float
    point: Vec


AbsentCast = Callable[[Vec, Vec, float, int, Callable[[int], bool]], Hit | None]


def _any_key(_: int) -> bool:
    return True


@cache
def layers_filter(layers: int) -> rapier.QueryFilter:
    return rapier.QueryFilter(groups=groups(EVERYTHING, layers)).exclude_sensors()


# What a sensor can notice, and what can notice another body.
_SOLID_BODIES = rapier.QueryFilter.exclude_fixed().exclude_sensors()
_SENSORS = rapier.QueryFilter().exclude_solids()


def _speed_along(body: Body, normal: Vec, sign: int) -> float:
    """Return the most speed along a normal, or against it, of a body's surface before the step."""
    (x, y, z), solid = body.velocity_into_step(), body.solid
    speed = sign * (x * normal[0] + y * normal[1] + z * normal[2])
    return speed if solid.is_ball else speed + hypot(*body.state[10:]) * solid.radius


class Space:
    """One Rapier world. Each body is known by an integer key, which is its entity's id."""

    def __init__(self, geometry: Geometry, dt: float, hooks: BodyHooks) -> None:
        self._hooks = hooks
        self.raw = rapier.PhysicsWorld(gravity=(0.0, 0.0, -GRAVITY))
        self.raw.set_num_threads(1)
        self.raw.physics_pipeline.counters.disable()
        self.dt = dt
        parameters = self.raw.integration_parameters
        parameters.dt = dt
        # A rollback restores poses and velocities only, so a step must remember nothing else.
        parameters.warmstart_coefficient = 0.0
        parameters.contact_recycling = False
        # Unless the solver converges, its answer hangs on the order of the contact points, which
        # hangs on the last bit. These cost nothing while nothing touches.
        parameters.num_internal_pgs_iterations = 4
        parameters.num_internal_stabilization_iterations = 12
        # Merged manifolds are cut down to a single point when they are speculative.
        parameters.contact_clustering = False
        # Otherwise each substep moves bodies before friction has acted, and stacks slide apart.
        parameters.friction_in_bias_pass = True
        # Contacts between bodies are as stiff as those with the ground, or a tall stack buckles.
        # They have a quarter of the damping, since with more a crash amplifies rounding tenfold.
        parameters.contact_softness = rapier.SpringCoefficients(60.0, 2.5)
        for collider in static_colliders(geometry):
            self._add_static(collider)
        overhead = {self._add_static(hull_of(points)) for points in geometry.overhead}
        self._underfoot = layers_filter(STATIC)
        if overhead:
            self._underfoot = self._underfoot.predicate(lambda handle, _: handle not in overhead)
        heights = [hull[:, 2] for hull in (*geometry.hulls, *geometry.overhead)]
        heights += [mesh.vertices[:, 2] for mesh in geometry.meshes]
        heights.append(np.zeros(1) if geometry.ground is None else geometry.ground.heights.ravel())
        every = np.concatenate(heights)
        # All that is static lies well between these.
        self.floor, self.ceiling = float(every.min()) - 2.0, float(every.max()) + 2.0
        self.queries = self.raw.query_pipeline
        self._bodies: dict[rapier.ColliderHandle, Body] = {}
        self._query_only = QueryColliders()
        # The spheres in which queries are out of date, while a refresh is put off.
        self.stale: list[tuple[Sequence[float], float]] = []
        # The keys of bodies that were added, removed, placed or reshaped, for the broad phase.
        self._changed: set[int] = set()
        # A client's rays also ask this, for the far proxies whose bodies are absent.
        self.cast_on_absent: AbsentCast | None = None
        # Whether any of the game's kinds has a path.
        self.has_movers = False
        # The layers that any wheels rest on.
        self.under_wheels = 0
        # For the coming step only: what stands on each body; and for the key of each body whose
        # wheels have acted, a function that says what those stand on.
        self.loads: dict[Body, list[Load]] = {}
        self.rolling: dict[int, Callable[[], list[WheelLoad]]] = {}
        self.refresh()

    def _add_static(self, collider: rapier.ColliderBuilder) -> rapier.ColliderHandle:
        return self.raw.add_collider(
            collider.friction(STATIC_FRICTION).collision_groups(groups(STATIC, BODIES))
        )

    def top_at(self, x: float, y: float) -> float | None:
        """Return the height of the highest static surface at a place that is not overhead."""
        check_vector((x, y, 0.0), "place")
        depth = self.ceiling - self.floor
        hit = self._cast((x, y, self.ceiling), (0.0, 0.0, -1.0), depth, self._underfoot)
        return None if hit is None else self.ceiling - hit.distance

    def add(self, key: int, solid: Solid, state: State) -> Body:
        body = Body(self.raw, key, solid, state, self._hooks, self._changed)
        self._bodies[body.collider_handle] = body
        return body

    def make_immovable(self, body: Body) -> None:
        body.make_immovable(self.raw.colliders)

    def remove(self, body: Body) -> None:
        del self._bodies[body.collider_handle]
        self._query_only.remove(body)
        self.rolling.pop(body.key, None)
        self._changed.add(body.key)
        self.raw.remove_body(body.handle)

    def take_changed(self) -> list[int]:
        """Return the keys of the bodies added, removed, placed or reshaped since the last call."""
        changed = list(self._changed)
        self._changed.clear()
        return changed

    @property
    def body_count(self) -> int:
        return len(self.raw.rigid_bodies)

    def join(self, a: Body, at_a: Vec, b: Body, at_b: Vec) -> Callable[[], object]:
        """Have the world make a ball joint at a point in each body's own axes.

        Returns a function that parts them again.
        """
        check_vector(at_a, "joint's anchor")
        check_vector(at_b, "joint's anchor")
        return self._hooks.join(a.key, at_a, b.key, at_b)

    def body_of(self, collider: rapier.ColliderHandle) -> Body | None:
        """Return the body that has a collider, or None if that is static geometry."""
        return self._bodies.get(collider)

    def press(self, floor: Body, force: float, point: Vec) -> None:
        """Have a weight, in newtons, stand on a point of a body for the coming step.

        Unlike a push, it wakes nothing, and it cannot fire a light body away.
        """
        check_vector(point, "point")
        if not 0 <= force < LIMIT * LIMIT:
            raise WingmirrorError(f"cannot press with {force} N: give a finite weight, 0 or more")
        if force:
            self.loads.setdefault(floor, []).append(Load(force * self.dt, point))

    def floor_motion(self, body: Body, depth: float, layers: int) -> tuple[float, ...]:
        """Return the velocity and spin that keep a body in its place on a mover below it.

        They are zero unless the first thing within `depth` under its origin is a mover.
        """
        if not self.has_movers:
            return AT_REST
        x, y, z = body.state[:3]
        if self.stale:
            self.refresh_near((x, y, z), depth)
        which = layers_filter(layers).exclude_rigid_body(body.handle)
        found = self.queries.cast_ray(rapier.Ray((x, y, z), (0.0, 0.0, -1.0)), depth, True, which)
        if found is None or (floor := self._bodies.get(found[0])) is None or not floor.moves:
            return AT_REST
        state = floor.state
        arm = x - state[0], y - state[1], z - state[2]
        # The place moves along a chord. To follow its tangent would be to spiral outwards.
        turned = rotate(from_spin(state[10:], self.dt), arm)
        return (*(state[7 + i] + (turned[i] - arm[i]) / self.dt for i in range(3)), *state[10:])

    def step(self) -> None:
        self.raw.step()
        for floor in self.loads:
            if not floor.held and floor.present:
                floor.clear_forces()
        self.loads.clear()
        self.rolling.clear()
        self._query_only.clear()
        self.stale.clear()

    def refresh(self) -> None:
        """Let queries see the bodies that were added or moved since the last step."""
        self.raw.update_query_pipeline()
        self._query_only.clear()
        self.stale.clear()

    def refresh_lazily(self, placed: list[Body]) -> None:
        """Do as `refresh` does, but only if a query comes near these bodies before the next step.

        A client's snapshots move a few proxies, which are mostly far from all that it simulates.
        """
        if len(self.stale) + 2 * len(placed) > _MOST_STALE or not all(b.held for b in placed):
            self.refresh()
        else:
            self.stale += [(place, b.solid.radius) for b in placed for place in b.places()]

    def refresh_near(self, centre: Sequence[float], reach: float) -> None:
        """Do the refresh that was put off, if a query within this sphere would need it."""
        for place, radius in self.stale:
            if dist(place, centre) < reach + radius + _SLACK:
                self.refresh()
                return

    def refresh_few(self, placed: list[Body]) -> None:
        """Do as `refresh` does, but more quickly for a few bodies among many, except for wheels."""
        if (len(placed) + len(self._query_only.handles)) * _QUERY_ONLY_COST > len(
            self.raw.colliders
        ):
            self.refresh()
        else:
            self._query_only.add(placed)

    def refresh_for_wheels(self) -> None:
        """Refresh if a wheel could be on a query-only collider, which wheels cannot see."""
        for body in self._query_only.handles:
            if body.solid.layer & self.under_wheels & BODIES:
                for pose in body.poses():
                    if set(self.within(body.solid, pose, _WHEELS_REACH, BODIES)) - {body.key}:
                        self.refresh()
                        return

    def ray(self, origin: Vec, direction: Vec, limit: float, layers: int) -> Hit | None:
        """Cast a ray up to a limit, and return the first thing in these layers that it hits."""
        if self.stale and layers & BODIES:
            self.refresh_near(origin, limit * hypot(*direction))
        hit = self._cast(origin, direction, limit, layers_filter(layers))
        if self.cast_on_absent is not None and layers & BODIES:
            limit = limit if hit is None else hit.distance
            hit = self.cast_on_absent(origin, direction, limit, layers, _any_key) or hit
        if not (self._query_only.handles and layers & BODIES):
            return hit
        if hit and any(body.key == hit.key for body in self._query_only.handles):
            which = layers_filter(layers).predicate(lambda handle, _: self._is_in_place(handle))
            hit = self._cast(origin, direction, limit, which)
        return self._nearer(hit, origin, direction, limit, layers_filter(layers))

    def ray_on_bodies(
        self, origin: Vec, direction: Vec, limit: float, layers: int, counts: Callable[[int], bool]
    ) -> Hit | None:
        """Cast a ray that passes through all but the bodies for whose key `counts` is true."""

        def stops(body: Body | None) -> bool:
            return body is not None and body.present and counts(body.key)

        real, copies = (
            layers_filter(layers).predicate(test)
            for test in (
                lambda handle, _: self._is_in_place(handle) and stops(self._bodies.get(handle)),
                lambda handle, _: stops(self._query_only.bodies.get(handle)),
            )
        )
        self.refresh_near(origin, limit * hypot(*direction))
        hit = self._cast(origin, direction, limit, real)
        if self.cast_on_absent is not None:
            limit = limit if hit is None else hit.distance
            hit = self.cast_on_absent(origin, direction, limit, layers, counts) or hit
        return self._nearer(hit, origin, direction, limit, copies)

    def _is_in_place(self, handle: rapier.ColliderHandle) -> bool:
        return self._bodies.get(handle) not in self._query_only.handles

    def _nearer(
        self, hit: Hit | None, origin: Vec, direction: Vec, limit: float, which: rapier.QueryFilter
    ) -> Hit | None:
        """Return a ray's hit, or its hit on a query-only collider if that comes first."""
        found = self._query_only.queries.cast_ray_and_get_normal(
            rapier.Ray(origin, direction), limit if hit is None else hit.distance, True, which
        )
        if found is None:
            return hit
        return Hit(found[1].toi, found[1].normal.to_tuple(), self._query_only.bodies[found[0]].key)

    def _cast(
        self, origin: Vec, direction: Vec, limit: float, which: rapier.QueryFilter
    ) -> Hit | None:
        found = self.queries.cast_ray_and_get_normal(
            rapier.Ray(origin, direction), limit, True, which
        )
        if found is None and not (direction[0] and direction[1]):
            # A ray that runs exactly along a line of a heightfield's grid can slip through it.
            beside = (origin[0] + _HAIR, origin[1] + _HAIR, origin[2])
            found = self.queries.cast_ray_and_get_normal(
                rapier.Ray(beside, direction), limit, True, which
            )
        if found is None:
            return None
        handle, crossing = found
        body = self._bodies.get(handle)
        return Hit(crossing.toi, crossing.normal.to_tuple(), None if body is None else body.key)

    def within(
        self, solid: Solid, pose: Sequence[float], distance: float, layers: int
    ) -> list[int | None]:
        """Return the keys of all within a distance of a solid's bounds, with None for statics."""
        part = solid.parts[0]
        is_alone = len(solid.parts) == 1 and part.turn == NO_TURN
        if isinstance(part, Capsule) and is_alone and distance > -part.radius:
            shape = rapier.SharedShape.capsule_z(part.half_height, part.radius + distance)
        elif not distance >= 0:
            # Rapier would panic, which no `except Exception` catches.
            raise WingmirrorError(f"cannot search within {distance} m: give zero or more")
        else:
            part = solid.bounds
            shape = rapier.SharedShape.round_cuboid(*part.half, distance)
        if self.stale:
            self.refresh_near(pose[:3], hypot(*part.centre) + hypot(*part.half) + distance)
        at = isometry(compose(pose, (*part.centre, 0.0, 0.0, 0.0, 1.0)))
        found: list[rapier.ColliderHandle] = []
        self.queries.intersect_shape(at, shape, found.append, layers_filter(layers))
        bodies = list(map(self._bodies.get, found))
        if (query_only := self._query_only).handles:
            found.clear()
            query_only.queries.intersect_shape(at, shape, found.append, layers_filter(layers))
            bodies = [body for body in bodies if body not in query_only.handles]
            bodies += map(query_only.bodies.get, found)
        # Queries go on finding a body until the step after it has become absent.
        return [None if body is None else body.key for body in bodies if not body or body.present]

    def sensed(self, body: Body, pose: Sequence[float]) -> list[int]:
        """Return the keys of the sensors that a body is in, or of the bodies in a sensor."""
        found: list[rapier.ColliderHandle] = []
        shape = shape_of(body.solid, body.key % TILTS)
        which = _SOLID_BODIES if body.solid.sensor else _SENSORS
        self.refresh_near(pose[:3], body.solid.radius)
        self.queries.intersect_shape(isometry(pose), shape, found.append, which)
        return [other.key for other in map(self._bodies.get, found) if other and other.present]

    def sensed_along(self, body: Body, pose: Sequence[float], travel: Vec) -> list[int]:
        """Do as `sensed` does, for all the way that a body travels from a pose."""
        met: list[rapier.ColliderHandle] = []
        which = _SOLID_BODIES if body.solid.sensor else _SENSORS
        which = which.predicate(lambda handle, _: handle not in met)
        options = rapier.ShapeCastOptions(1.0, 0.0, True, False)
        at, shape = isometry(pose), shape_of(body.solid)
        self.refresh_near(pose[:3], body.solid.radius + hypot(*travel))
        while found := self.queries.cast_shape(at, travel, shape, options, which):
            met.append(found[0])
        return [other.key for other in map(self._bodies.get, met) if other and other.present]

    def is_clear(self, body: Body, state: State, distance: float, layers: int) -> bool:
        """Return True only if nothing is within a distance of a body. It is quick, and cautious."""
        if self._query_only.handles:
            return False
        x, y, z, size = state[0], state[1], state[2], body.solid.radius + distance
        if self.stale:
            self.refresh_near((x, y, z), size)
        bounds = rapier.Aabb((x - size, y - size, z - size), (x + size, y + size, z + size))
        found: list[rapier.ColliderHandle] = []
        self.queries.intersect_aabb_conservative(bounds, found.append, layers_filter(layers))
        return not found or (len(found) == 1 and found[0] == body.collider_handle)

    def _contacts(self, body: Body, least: float = 0.0) -> Iterator[tuple[Body | None, Vec]]:
        """Yield each body, or None for statics, that gave this one over `least` of impulse."""
        for pair in self.raw.narrow_phase.contact_pairs_with(body.collider_handle):
            if pair.total_impulse_magnitude() > least:
                if pair.collider2 == body.collider_handle:
                    yield self._bodies.get(pair.collider1), pair.total_impulse().to_tuple()
                else:
                    yield self._bodies.get(pair.collider2), (-pair.total_impulse()).to_tuple()

    def struck(self, body: Body) -> bool:
        """Return whether this body and another one pushed each other in the last step."""
        return any(other is not None for other, _ in self._contacts(body))

    def bounce(self, body: Body) -> None:
        """Repeat a share of each impulse that stopped a springy body closing in the last step.

        Rapier's own bounce depends on whether a contact is new, which a rollback does not restore.
        """
        soft = body.mass * SOFT_KNOCK
        # The threshold, less some for rounding, spares reading the contacts of bodies at rest.
        for other, (x, y, z) in self._contacts(body, 0.9 * soft):
            # Of two springy bodies the springier decides, once.
            if (
                other
                and not other.held
                and (other.solid.bounce, other.key) > (body.solid.bounce, body.key)
            ):
                continue
            size = hypot(x, y, z)
            # The rest of the impulse bore a weight or a steady push, as in a stack.
            knock = min(size, self._stopping_impulse(body, other, (x / size, y / size, z / size)))
            if knock > soft:
                share = body.solid.bounce * (knock - soft) / size
                body.kick((x * share, y * share, z * share))
                if other is not None and not other.held:
                    other.kick((-x * share, -y * share, -z * share))

    def _stopping_impulse(self, body: Body, other: Body | None, normal: Vec) -> float:
        """Return the most impulse that it could take to stop two bodies closing along a normal.

        The normal points towards `body`, and `other` is None for static geometry.
        """
        closing, mass = GRAVITY * self.dt + _speed_along(body, normal, -1), body.mass
        if other is not None and not other.held:
            mass = mass * other.mass / (mass + other.mass)
        if other is not None and (other.moves or not other.held):
            closing += _speed_along(other, normal, 1)
        return closing * mass

    def sweep(
        self, solid: Solid, state: State, travel: Vec, other: Body, slack: float
    ) -> Hit | None:
        """Return where moving a solid by `travel` first brings it within `slack` of `other`.

        The hit's distance is a share of the travel, and its normal points out of `other`.
        """
        if self.stale:
            self.refresh_near(state[:3], solid.radius + hypot(*travel) + slack)
        queries, wanted = self.queries, other.collider_handle
        if other in self._query_only.handles:
            queries, wanted = self._query_only.queries, self._query_only.handles[other]
        found = queries.cast_shape(
            isometry(state),
            travel,
            shape_of(solid),
            rapier.ShapeCastOptions(1.0, slack, True, False),
            layers_filter(other.solid.layer).predicate(lambda handle, _: handle == wanted),
        )
        if found is None:
            return None
        return Hit(found[1].time_of_impact, found[1].normal1.to_tuple(), other.key)
