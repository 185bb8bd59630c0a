"""The names and labels of keyboard, mouse and gamepad buttons.

Keys are named for their place on a US keyboard, and a gamepad's buttons as on an Xbox pad.
"""

from string import ascii_lowercase, digits

CLICK = "mouse1"
# These always open the menu, so that no binding can lock a player out of it.
MENU_BUTTONS = ("escape", "pad_start")

_LABELS = {
    "arrow_up": "↑",
    "arrow_down": "↓",
    "arrow_left": "←",
    "arrow_right": "→",
    "escape": "Esc",
    "control": "Ctrl",
    "mouse1": "Left click",
    "mouse2": "Middle click",
    "mouse3": "Right click",
    "mouse4": "Mouse 4",
    "mouse5": "Mouse 5",
    "pad_start": "Start",
    "pad_back": "Back",
    "pad_up": "Pad ↑",
    "pad_down": "Pad ↓",
    "pad_left": "Pad ←",
    "pad_right": "Pad →",
}
_NAMED = "space enter tab backspace shift alt caps_lock insert delete home end page_up page_down"
BINDABLE = (
    *ascii_lowercase,
    *digits,
    *"`-=[]\\;',./",
    *(f"f{number}" for number in range(1, 13)),
    *_NAMED.split(),
    *("wheel_up", "wheel_down"),
    *(f"pad_{name}" for name in ("a", "b", "x", "y", "lb", "rb", "lt", "rt", "ls", "rs")),
    *(name for name in _LABELS if name not in MENU_BUTTONS),
)


def is_pad(button: str) -> bool:
    return button.startswith("pad_")


def label_of(button: str) -> str:
    """Return a button's name as it is shown to the player."""
    if button in _LABELS:
        return _LABELS[button]
    return button[4:].upper() if is_pad(button) else button.replace("_", " ").capitalize()
