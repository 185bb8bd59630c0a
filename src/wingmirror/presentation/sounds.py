"""Declares the sound of an effect or of an event."""

from dataclasses import KW_ONLY, dataclass

from wingmirror.presentation.checks import File, beside_caller, check_number


@dataclass(frozen=True)
class Sound:
    """A WAV, Ogg, FLAC or MP3 file. A relative path starts beside your module.

    An effect's sound comes from its entity, and fades to nothing at `reach` metres.
    """

    file: File
    _: KW_ONLY
    volume: float = 1.0
    pitch: float = 1.0
    reach: float = 80.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "file", beside_caller("a Sound's file", self.file))
        check_number("a Sound's volume", self.volume, 0, 1)
        check_number("a Sound's pitch", self.pitch, 0.25, 4)
        check_number("a Sound's reach", self.reach, 1, 10_000)
