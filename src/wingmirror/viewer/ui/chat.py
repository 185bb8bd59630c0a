"""The chat box: the message being typed, and the latest messages, at the bottom left."""

from collections import deque

from wingmirror.chat import ChatLine, ChatState, fits_in_chat, printable
from wingmirror.viewer.ui import style
from wingmirror.viewer.ui.canvas import Canvas

# A message stays for this many seconds, unless the player is typing.
_LINGER = 12.0
_MAX_LINES, _MAX_LINES_TYPING = 5, 10
_SIZE, _PITCH, _WIDTH = 16, 22, 420


class Chat:
    def __init__(self) -> None:
        # The message being typed, or None if the player is not typing.
        self.draft: str | None = None
        self._lines: deque[tuple[float, ChatLine]] = deque(maxlen=_MAX_LINES_TYPING)
        self._count = 0

    def type(self, text: str) -> None:
        for character in text:
            typed = f"{self.draft}{printable(character)}"
            if (
                self.draft is not None
                and character >= " "
                and character != "\x7f"
                and fits_in_chat(typed)
            ):
                self.draft = typed

    def lines(self, company: ChatState, now: float) -> list[ChatLine]:
        """Return the messages to show now."""
        if new := company.count - self._count:
            self._count = company.count
            self._lines.extend((now, line) for line in list(company.lines)[-new:])
        return [line for at, line in self._lines if self.draft is not None or now - at < _LINGER]


def draw_chat(
    canvas: Canvas, lines: list[ChatLine], draft: str | None, above: float, below: float
) -> None:
    """Draw the chat, clear of the points that other things take `above` and `below` it."""
    x, width = style.MARGIN, min(_WIDTH, canvas.width * 0.5)
    bottom = canvas.height - style.MARGIN - below - 10
    if draft is not None:
        bottom -= 34
        canvas.box(x, bottom, width, 34, style.PANEL)
        canvas.box(x, bottom, width, 34, style.ACCENT, stroke=1.5)
        while canvas.measure(draft, _SIZE) > width - 26:
            draft = draft[4:]
        end = x + 10 + canvas.text(x + 10, bottom + 17, draft, _SIZE)
        canvas.box(end + 1, bottom + 8, 2, 18, style.ACCENT, 0)
        if not draft:
            hint = "Enter sends, Esc cancels"
            canvas.text(end + 8, bottom + 17, hint, style.SMALL, style.DIM, max_width=width - 28)
        bottom -= 6

    # Each row is the speaker's name (on a message's first row only), some text, and its colour.
    rows: list[tuple[str, str, style.Rgba]] = []
    for speaker, text in lines:
        name = min(canvas.measure(speaker, _SIZE, True), width / 2) + 8 if speaker else 0
        for number, part in enumerate(canvas.wrap(text, width - 20, _SIZE, name)):
            rows.append(("" if number else speaker, part, style.INK if speaker else style.DIM))
    room = int((bottom - style.MARGIN - above - 10) // _PITCH)
    most = min(_MAX_LINES if draft is None else _MAX_LINES_TYPING, room)
    if most < 1 or not (rows := rows[-most:]):
        return
    top, widest = bottom - len(rows) * _PITCH - 10, 0.0
    for number, (speaker, part, colour) in enumerate(rows):
        y = top + 5 + (number + 0.5) * _PITCH
        used = canvas.text(x + 10, y, speaker, _SIZE, style.FRIEND, bold=True, max_width=width / 2)
        used += 8 * bool(speaker)
        widest = max(widest, used + canvas.text(x + 10 + used, y, part, _SIZE, colour))
    canvas.box(x, top, widest + 20, bottom - top, style.PLATE)
