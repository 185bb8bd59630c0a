"""The state hash, which shows whether two worlds have come out the same."""

import struct

import xxhash

from wingmirror.engine.sim.entity_store import EntityStore


def hash_state(entities: EntityStore, tick: int) -> int:
    """Return a hash of all that a later tick could depend on in some entities, at a tick."""
    digest = xxhash.xxh3_64(repr((tick, entities.ids.generations)).encode())
    for number, e in sorted(entities.by_id.items()):
        ride = None if e.carrier is None else (e.carrier.id, e.seat)
        owner = None if e.owner is None else e.owner.id
        sleep = (e.mode.value, e.dozes, e.is_new, e.still_ticks)
        fields = [float(getattr(e, name)) for name in e.spec.fields]
        digest.update(repr((number, e.kind, e.teleports, ride, owner, sleep, fields)).encode())
        digest.update(struct.pack("<13d", *e.state))
        digest.update(b"".join(e.spec.large_data(e)))
    digest.update(entities.profiles.teams_as_bytes())
    return digest.intdigest()
