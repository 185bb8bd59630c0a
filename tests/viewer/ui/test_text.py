import pytest

pytest.importorskip("panda3d", reason="the view extra is not installed")

from panda3d.core import SamplerState

from wingmirror.viewer.ui.text import TextLayout, runs


def test_names_in_other_scripts_have_their_own_letters_joined_and_in_order():
    assert runs("Łukasz Зоя Ηρώ") == [(0, "Łukasz Зоя Ηρώ")]
    assert runs("hi שלום עולם! नमस्ते") == [(0, "hi "), (0, "שלום עולם"), (0, "! "), (0, "नमस्ते")]
    assert runs("a\U0010fffdb") == [(0, "a?b")]
    line = TextLayout().line
    assert line("سلم", 20, False).width < 0.9 * sum(line(c, 20, False).width for c in "سلم")


def test_a_glyph_at_the_edge_of_its_page_has_no_border_to_show_as_a_bar():
    [page] = TextLayout().line("j", 12, False).node.find_all_textures()
    assert page.get_wrap_u() == page.get_wrap_v() == SamplerState.WM_clamp
