"""The server's side of UI panels: open containers, keypads, terminals and dialogues.

The server decides what each panel shows. It sends that to the player, with the rest of their
private state, whenever it changes.
"""

from wingmirror.city.rules.buildings import security
from wingmirror.city.rules.buildings.fittings import (
    ContainerEntity,
    DoorEntity,
    Lock,
    TerminalEntity,
)
from wingmirror.city.rules.items.bags import Item
from wingmirror.city.rules.items.loot import stock_up
from wingmirror.city.rules.messages import (
    Choose,
    ClosePanel,
    EnterCode,
    Panel,
    PanelKind,
    Pockets,
    PrivateState,
)
from wingmirror.city.rules.missions import jobs
from wingmirror.city.rules.people.citizen import Citizen
from wingmirror.city.rules.people.person import Stance
from wingmirror.city.rules.players.interaction import still_reaches
from wingmirror.city.rules.vehicles.city_vehicle import CityVehicle, Condition
from wingmirror.engine import Entity, World

# Changes are sent at most this often, so that nobody can flood another player through a shared
# container.
_SEND_TICKS = 6


def _open_lids(_: World) -> set[Entity]:
    """Create the `World.part` that holds the containers and trunks that stand open."""
    return set()


def open_panel(world: World, person: Citizen, thing: Entity) -> None:
    stock_up(world, thing, person)
    person.opened = thing
    _update_lids(world)


def _update_lids(world: World) -> None:
    """Open the lid of each container or trunk that a player is looking into, and shut the rest."""
    was_open = world.part(_open_lids)
    now = {p.opened for p in world.players.values() if isinstance(p, Citizen) and p.opened}
    for thing in sorted(was_open ^ now, key=lambda thing: thing.id):
        if isinstance(thing, ContainerEntity):
            thing.is_open = thing in now
        elif isinstance(thing, CityVehicle) and world.get(thing.id) is thing:
            world.wake(thing)
            thing.trunk_open = thing in now
    was_open.clear()
    was_open.update(now)


def _describe(world: World, person: Citizen, thing: Entity) -> Panel | None:
    """Return the panel that an entity shows to a player, or None if it shows none."""
    match thing:
        case ContainerEntity():
            title = thing.kind.capitalize()
            return Panel(PanelKind.CONTAINER, thing.id, title, stacks=thing.bag.stacks)
        case CityVehicle(condition=Condition.SOUND) if thing.bag is not None:
            if not thing.locked or thing.keeper is person:
                return Panel(PanelKind.CONTAINER, thing.id, "Trunk", stacks=thing.bag.stacks)
        case Citizen(stance=Stance.DEAD):
            return Panel(PanelKind.BODY, thing.id, "Body", stacks=thing.bag.stacks)
        case Citizen(stance=Stance.STANDING) if talk := jobs.dialogue(world, person, thing):
            return Panel(PanelKind.DIALOGUE, thing.id, *talk)
        case DoorEntity(lock=Lock.KEYPAD, is_open=False):
            text = security.keypad_text(world, person, thing)
            return Panel(PanelKind.KEYPAD, thing.id, "Keypad", text)
        case TerminalEntity():
            text = security.terminal_text(world, thing.site)
            options = security.terminal_options(world, thing.site)
            return Panel(PanelKind.TERMINAL, thing.id, "Terminal", text, options)
    return None


def panel_of(world: World, person: Citizen) -> Panel:
    """Return a player's open panel, after closing it if they may no longer use it."""
    thing = person.opened
    if thing is not None and still_reaches(world, person, thing):
        panel = _describe(world, person, thing)
        if panel is not None:
            return panel
    person.opened = None
    return Panel()


def close_panel(world: World, person: Citizen, _: ClosePanel | None = None) -> None:
    person.opened = None


def enter_code(world: World, person: Citizen, request: EnterCode) -> None:
    if panel_of(world, person).kind == PanelKind.KEYPAD and isinstance(person.opened, DoorEntity):
        security.try_code(world, person, person.opened, request.digits)


def choose(world: World, person: Citizen, request: Choose) -> None:
    if request.option not in panel_of(world, person).options or person.opened is None:
        return
    if isinstance(person.opened, TerminalEntity):
        security.switch(world, person.opened.site, request.option)
    else:
        jobs.answer(world, person, person.opened, request.option)
        person.opened = None


def _send_changes(world: World, person: Citizen, *, everything: bool) -> None:
    """Send a player the parts of their private state that changed, or all of them."""
    if person.weapon and not person.bag.count(person.weapon):
        person.weapon = Item.NOTHING
    old = person.last_sent
    is_unchanged = old.pockets.stacks is person.bag.stacks and old.objective is person.objective
    if is_unchanged and not (everything or person.opened or old.panel.kind):
        return
    new = person.last_sent = PrivateState(
        Pockets(person.bag.stacks), panel_of(world, person), person.objective
    )
    for before, now in (
        (old.pockets, new.pockets),
        (old.panel, new.panel),
        (old.objective, new.objective),
    ):
        if everything or now != before:
            world.send(now, to=person)


def send_private_state(world: World, character: Entity) -> None:
    """Send a player their whole private state, as they join or reconnect."""
    if isinstance(character, Citizen):
        _send_changes(world, character, everything=True)


def tell_players(world: World) -> None:
    """Send changes of private state to the players whose turn it is in this tick."""
    turn = world.tick % _SEND_TICKS
    for number, person in world.players.items():
        if number % _SEND_TICKS == turn and isinstance(person, Citizen):
            _send_changes(world, person, everything=False)
    if not turn:
        _update_lids(world)
