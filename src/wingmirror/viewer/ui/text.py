"""Finds a font for each character, and lays out lines of text as geometry.

The font is FiraGO, with the system's fonts as a fallback. Text is rasterised at its size on the
screen, so that it is sharp.
"""

import os
import subprocess
import sys
import unicodedata
from functools import cache, lru_cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import pymupdf_fonts
from panda3d.core import (
    DynamicTextFont,
    Filename,
    NodePath,
    SamplerState,
    TextNode,
    VirtualFileMountRamdisk,
    VirtualFileSystem,
    load_prc_file_data,
)

_FOLDER = "/wingmirror-fonts"
# FiraGO has Latin, Greek, Cyrillic, Arabic, Hebrew, Devanagari, Thai and Georgian. These are for
# Chinese, Japanese, Korean, the other scripts of India, and symbols.
_ON_WINDOWS = ("msyh.ttc", "YuGothM.ttc", "malgun.ttf", "Nirmala.ttf", "seguisym.ttf")
_ON_MACOS = ("Hiragino Sans GB.ttc", "AppleSDGothicNeo.ttc", "Supplemental/Arial Unicode.ttf")
_LANGUAGES = ("zh-cn", "ja", "ko", "bn", "ta", "hy")

# HarfBuzz joins Arabic and Indic letters, and writes right-to-left scripts in their order.
load_prc_file_data("lettering", "text-use-harfbuzz true")
# By default a page of glyphs has a border, which OpenGL 3 makes opaque. It would show as a bar
# beside each glyph at the page's edge.
load_prc_file_data("glyph pages", "text-wrap-mode clamp")

_LINES_KEPT = 2048
_MISSING = "?"
# The characters up to this one are Latin, Greek, Cyrillic and their marks, which can share a run.
_LAST_PLAIN = "\u052f"


@cache
def own_font(bold: bool) -> DynamicTextFont:
    files, path = VirtualFileSystem.get_global_ptr(), Filename(f"{_FOLDER}/{bold}.ttf")
    if not files.is_directory(Filename(_FOLDER)):
        files.mount(VirtualFileMountRamdisk(), Filename(_FOLDER), 0)
    files.write_file(path, pymupdf_fonts.myfont("figbo" if bold else "figo"), False)
    return DynamicTextFont(path)


@cache
def system_fonts() -> list[DynamicTextFont]:
    """Return the system's fallback fonts. They are loaded only when a character needs them."""
    paths = (path for path in dict.fromkeys(_system_paths()) if path.is_file())
    fonts = (DynamicTextFont(Filename.from_os_specific(str(path))) for path in paths)
    return [font for font in fonts if font.is_valid()]


@lru_cache(maxsize=8192)
def font_number(character: str) -> int | None:
    """Return 0 if FiraGO has a character, n for the nth system font, or None if no font has it."""
    if character in " \u200c\u200d" or _has(own_font(False), character):
        return 0
    return next((n for n, font in enumerate(system_fonts(), 1) if _has(font, character)), None)


def _has(font: DynamicTextFont, character: str) -> bool:
    # Panda3D's characters have only 16 bits on Windows.
    if ord(character) > 0xFFFF and sys.platform == "win32":
        return False
    probe = TextNode("probe")
    probe.set_font(font)
    return probe.has_exact_character(character)  # type: ignore[arg-type]  # The stub is wrong.


def _system_paths() -> list[Path]:
    if sys.platform == "win32":
        return [Path(os.environ.get("WINDIR", "C:/Windows"), "Fonts", name) for name in _ON_WINDOWS]
    if sys.platform == "darwin":
        return [Path("/System/Library/Fonts", name) for name in _ON_MACOS]
    try:
        commands = (["fc-match", "-f", "%{file}", f"sans:lang={each}"] for each in _LANGUAGES)
        answers = [subprocess.run(each, capture_output=True, timeout=2) for each in commands]
    except (OSError, subprocess.TimeoutExpired):
        return []
    return [Path(os.fsdecode(answer.stdout)) for answer in answers]


class TextLine(NamedTuple):
    """A laid-out line, in pixels, with its origin at the left end of the baseline."""

    node: NodePath
    width: float


class TextLayout:
    """Lays out text with `line(text, pixels, bold)`, and caches the recent lines."""

    def __init__(self) -> None:
        self._fonts: dict[tuple[int, int, bool], DynamicTextFont] = {}
        self.line = lru_cache(maxsize=_LINES_KEPT)(self._lay_out)

    def _lay_out(self, text: str, pixels: int, bold: bool) -> TextLine:
        line, width = NodePath("line"), 0.0
        for number, run in runs(text):
            words = TextNode("words")
            words.set_font(self._font(number, pixels, bold))
            words.set_preserve_trailing_whitespace(True)
            words.set_text(run)
            node = line.attach_new_node(words.generate())
            node.set_pos_hpr_scale(round(width), 0, 0, 0, 0, 0, pixels, 1, pixels)
            width += words.get_width() * pixels
        return TextLine(line, width)

    def _font(self, number: int, pixels: int, bold: bool) -> DynamicTextFont:
        key = number, pixels, bold
        if key not in self._fonts:
            font = DynamicTextFont(system_fonts()[number - 1] if number else own_font(bold))
            font.clear()
            font.set_scale_factor(1)
            font.set_pixels_per_unit(pixels)
            font.set_page_size(*[256 if pixels < 24 else 1024] * 2)
            font.set_minfilter(SamplerState.FT_linear)
            self._fonts[key] = font
        return self._fonts[key]


def runs(text: str) -> list[tuple[int, str]]:
    """Split text into runs of one font and one script, each with its font's number."""
    if text.isascii():
        return [(0, text)] if text else []
    text = "".join(_MISSING if font_number(each) is None else each for each in text)
    scripts = [_script(each) for each in text]
    # Spaces and punctuation join a run when the same script is on both sides of them.
    for index, script in enumerate(scripts):
        if script is None:
            before = scripts[index - 1] if index else ""
            after = next((each for each in scripts[index:] if each is not None), "")
            scripts[index] = before if before == after else ""
    marked = zip(text, scripts, strict=True)
    groups = groupby(marked, lambda pair: (font_number(pair[0]) or 0, pair[1]))
    return [(number, "".join(each for each, _ in run)) for (number, _), run in groups]


def _script(character: str) -> str | None:
    category = unicodedata.category(character)[0]
    if category not in "LMN":
        return None
    return "" if character <= _LAST_PLAIN else unicodedata.name(character, "").split(" ")[0]
