"""The inventory, its hotkeys, and the server's panels: containers, keypads, terminals and talk.

Nothing here is predicted. A panel shows only what the server has said, and choosing an item sends a
request.
"""

from functools import partial

from wingmirror.city.presentation.ui.icons import icon_of
from wingmirror.city.rules.buildings.security import SECURITY
from wingmirror.city.rules.items.bags import AMMUNITION, Item, Stack, count_of
from wingmirror.city.rules.items.inventory import label
from wingmirror.city.rules.messages import (
    Choose,
    ClosePanel,
    Drop,
    EnterCode,
    LockCar,
    Panel,
    PanelKind,
    Put,
    Take,
    UseItem,
    private_state,
)
from wingmirror.engine import Client
from wingmirror.viewer.plugins import RenderedFrame, UiPlugin
from wingmirror.viewer.ui import style
from wingmirror.viewer.ui.game_ui import GameUi
from wingmirror.viewer.ui.menu import Callback, Menu, MenuColumn, MenuItem, Page

# Seconds for which a panel that the player has closed is hidden, while the server catches up.
_CLOSING = 1.5
_SLOTS = 6
_USES = {Item.MEDKIT: "use", Item.NAIL_STRIP: "lay", Item.NOTE: "read"}

_ITEMS = {"medkit": Item.MEDKIT, "nail_strip": Item.NAIL_STRIP}
QUICK_ACTIONS = ("weapon", "lock", *_ITEMS)


def weapon_of(client: Client) -> Item:
    return Item(getattr(client.world.get(client.character), "weapon", Item.NOTHING))


def _row(
    client: Client, stack: Stack, request: object, verb: str, extra: MenuItem | None = None
) -> MenuItem:
    name = label(client.world, stack) + f"  \u00d7{stack.count}" * (stack.count > 1)
    on_select = partial(client.request, request) if verb else None
    return MenuItem(name, on_select, verb, icon=icon_of(stack.item.name.lower()), extra=extra)


def inventory_page(client: Client, close: Callback) -> Page:
    rows = []
    for stack in private_state(client.world).pockets.stacks:
        verb = _USES.get(stack.item, "")
        if stack.item in AMMUNITION:
            verb = "put away" if stack.item == weapon_of(client) else "draw"
        drop = MenuItem("Drop", partial(client.request, Drop(stack)))
        rows.append(_row(client, stack, UseItem(stack), verb, extra=drop))
    column = MenuColumn(tuple(rows), if_empty="Your pockets are empty.")
    return Page(
        "Inventory", (column,), buttons=(MenuItem("Close", close),), width=480, slots=_SLOTS
    )


class Panels(UiPlugin):
    """Shows the inventory, and the panel that the server has open for the player."""

    def __init__(self, ui: GameUi) -> None:
        self._ui = ui
        self._client: Client | None = None
        self._opened = (PanelKind.NONE, -1)
        self._now = self._hidden_until = 0.0
        self._digits = ""

    def act(self, client: Client, action: str) -> bool:
        if UseItem not in client.world.game.requests:
            return False
        if action == "inventory":
            self._ui.menus.open(partial(inventory_page, client, self._ui.menus.back), "inventory")
        elif action not in QUICK_ACTIONS:
            return False
        elif lack := request_quick_action(client, action):
            self._ui.notify(lack)
        return True

    def show(self, rendered: RenderedFrame, dt: float) -> None:
        client, now = rendered.client, self._now + dt
        panel = private_state(client.world).panel
        self._client, self._now = client, now
        if (panel.kind, panel.target) != self._opened:
            self._opened, self._hidden_until, self.menu = (panel.kind, panel.target), now, None
        if self.menu is None and panel.kind != PanelKind.NONE and now >= self._hidden_until:
            self.menu, self._digits = Menu(partial(self._page, client), "use"), ""

    def close_menu(self) -> None:
        if self._client is not None and self.menu is not None:
            self._client.request(ClosePanel())
            self.menu, self._hidden_until = None, self._now + _CLOSING

    def _page(self, client: Client) -> Page:
        panel, close = private_state(client.world).panel, (MenuItem("Close", self.close_menu),)
        if panel.kind == PanelKind.KEYPAD:
            return self._keypad(client, panel)
        if panel.kind in (PanelKind.CONTAINER, PanelKind.BODY):
            take_all = (MenuItem("Take all", partial(client.request, Take())),) * bool(panel.stacks)
            bags = _bags(client, panel)
            return Page(panel.title, bags, buttons=take_all + close, width=720, slots=_SLOTS)
        options = (MenuItem(each, partial(client.request, Choose(each))) for each in panel.options)
        buttons = close * (panel.kind == PanelKind.TERMINAL)
        columns = (MenuColumn(tuple(options)),)
        return Page(panel.title, columns, panel.text, buttons, width=500, text_colour=style.INK)

    def _keypad(self, client: Client, panel: Panel) -> Page:
        def press(key: str) -> bool:
            is_whole = len(self._digits) == SECURITY.code_digits
            if key in ("backspace", "←"):
                self._digits = self._digits[:-1]
            elif key in ("enter", "OK") and is_whole:
                client.request(EnterCode(self._digits))
                self._digits = ""
            elif key.isdigit():
                self._digits = (self._digits + key)[: SECURITY.code_digits]
            else:
                return False
            return True

        keys = (("1", "4", "7", "←"), ("2", "5", "8", "0"), ("3", "6", "9", "OK"))
        columns = (MenuColumn(tuple(MenuItem(k, partial(press, k)) for k in each)) for each in keys)
        return Page(
            panel.title,
            tuple(columns),
            panel.text,
            (MenuItem("Close", self.close_menu),),
            width=330,
            variant="keypad",
            display="  ".join(self._digits.ljust(SECURITY.code_digits, "\u2013")),
            on_button=press,
        )


def _bags(client: Client, panel: Panel) -> tuple[MenuColumn, MenuColumn]:
    put = "put in" if panel.kind == PanelKind.CONTAINER else ""
    theirs = (_row(client, stack, Take(stack), "take") for stack in panel.stacks)
    own = (
        _row(client, stack, Put(stack), put) for stack in private_state(client.world).pockets.stacks
    )
    return MenuColumn(tuple(theirs), "Found", "Nothing"), MenuColumn(
        tuple(own), "Your pockets", "Nothing"
    )


def request_quick_action(client: Client, action: str) -> str:
    """Send the request for a hotkey's action. Return a message if the player lacks the item."""
    stacks, held = private_state(client.world).pockets.stacks, weapon_of(client)
    if action == "lock":
        client.request(LockCar())
    elif action in _ITEMS:
        if not count_of(stacks, _ITEMS[action]):
            return f"You have no {_ITEMS[action].label.lower()}."
        client.request(UseItem(Stack(_ITEMS[action])))
    elif weapons := [weapon for weapon in AMMUNITION if count_of(stacks, weapon)]:
        # Using the last one again puts it away.
        client.request(UseItem(Stack(next((each for each in weapons if each > held), held))))
    else:
        return "You have no weapon. Look in containers and trunks."
    return ""
