"""The city's actions with their default buttons, and the fields of its `Input` that they set."""

from wingmirror.presentation import Action, Axis, Move
from wingmirror.presentation.bindings import FORWARD, LEFT, RIGHT, Bindings

BACK = Action("Back, brake", "s", "arrow_down", name="back")
JUMP = Action("Jump, handbrake", "space", "pad_a", name="jump")
USE = Action("Use, get in or out", "e", "pad_x", name="use")

# Any game whose input is the city's gets these.
MOVING: Bindings = {
    ("move_x", "move_y"): Move(back=BACK, label="Walk, drive"),
    "throttle": Axis(FORWARD, BACK, "triggers", label="Drive, brake"),
    # The curve makes steering finer near the centre, for holding a straight line.
    "steer": Axis(LEFT, RIGHT, "left", curve=1.5, label="Steer"),
    "sprint": Action("Sprint", "shift", "pad_b"),
    "jump": JUMP,
    "handbrake": JUMP,
    "use": USE,
}
BINDINGS: Bindings = {
    **MOVING,
    "aim": Action("Aim", "mouse3", "pad_lt"),
    "fire": Action("Fire", "mouse1", "pad_rt"),
    "horn": Action("Horn", "f", "pad_ls"),
}
# The city's plugins handle these.
OTHER_ACTIONS = (
    Action("Change weapon", "q", "pad_rb", name="weapon"),
    Action("Use a medkit", "h", "pad_left", name="medkit"),
    Action("Lay a nail strip", "g", "pad_right", name="nail_strip"),
    Action("Lock your car", "l", "pad_lb", name="lock"),
    Action("Inventory", "i", "pad_y"),
    Action("Map", "m"),
    Action("Look behind", "c", "pad_rs", name="look_behind"),
    Action("Recover your vehicle", "r", name="recover"),
)
