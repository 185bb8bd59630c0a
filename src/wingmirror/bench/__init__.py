"""The benchmarks that `wingmirror bench NAME` runs. Each is the `run` of the module NAME.

The other modules are what they share: `report`, `scenes`, `quic_match`, `processes` and
`load_test`, and `peer_server` for the benchmark `peer`. Speeds are measured in CPU time, and are
compared within one run.
"""

from collections.abc import Callable

from wingmirror.bench import (
    bandwidth,
    bots,
    city,
    client,
    contact,
    dormancy,
    encounters,
    evening,
    fire,
    frame,
    import_,
    kills,
    level,
    links,
    load,
    mechanisms,
    messages,
    missions,
    peer,
    prediction,
    random,
    reconciliation,
    recording,
    rules,
    saves,
    soak,
    startup,
    tick,
    visibility,
)
from wingmirror.bench.report import Report

BENCHMARKS: dict[str, Callable[..., Report]] = {
    "prediction": prediction.run,
    "encounters": encounters.run,
    "contact": contact.run,
    "mechanisms": mechanisms.run,
    "messages": messages.run,
    "rules": rules.run,
    "fire": fire.run,
    "dormancy": dormancy.run,
    "tick": tick.run,
    "load": load.run,
    "visibility": visibility.run,
    "bots": bots.run,
    "links": links.run,
    "frame": frame.run,
    "client": client.run,
    "reconciliation": reconciliation.run,
    "bandwidth": bandwidth.run,
    "peer": peer.run,
    "startup": startup.run,
    "missions": missions.run,
    "evening": evening.run,
    "city": city.run,
    "recording": recording.run,
    "saves": saves.run,
    "kills": kills.run,
    "soak": soak.run,
    "random": random.run,
    "level": level.run,
    "import": import_.run,
}
# These take from ten minutes to an hour, so they run only when they are named.
LONG = {"level", "import", "missions", "evening", "city", "recording", "kills", "soak", "random"}
