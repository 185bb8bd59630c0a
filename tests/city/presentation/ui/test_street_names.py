import math

import pytest

from wingmirror.level import Place, Road

HIGH_STREET = Road(((-90, 2), (90, 2)), name="Große Straße")
SQUARE = Place(((-30, 30), (30, 30), (30, 70), (-30, 70)), name="Markt")


def test_the_screen_names_the_street_or_the_square_that_the_player_is_in(sit):
    seat = sit(roads=(HIGH_STREET,), places=(SQUARE,))
    assert "Große Straße" in seat.texts
    seat.world.teleport(seat.character.id, (0, 50))
    for _ in range(10):
        seat.run(0.1)
    assert "Markt" in seat.texts
    assert "Große Straße" not in seat.texts


def test_the_map_writes_names_along_their_streets_and_more_of_them_when_zoomed(sit):
    slanting = Road(((80, -90), (20, -30)), name="Hill Road")
    alley = Road(((-50, -20), (-32, -20)), name="Short Passage")
    seat = sit(roads=(HIGH_STREET, slanting, alley), places=(SQUARE,))
    seat.press("m")
    names = {words.text: words for words in seat.words if words.size == 12}
    assert {"Große Straße", "Hill Road", "Markt"} <= names.keys()
    assert "Short Passage" not in names
    hill = names["Hill Road"]
    assert hill.turn == pytest.approx(-math.pi / 4, abs=0.01)
    assert sum(seat.ui.menu.to_level(hill.x, hill.y)) == pytest.approx(-10, abs=1)
    seat.press("=", "=")
    assert "Short Passage" in seat.texts
    seat.press("m")
    assert "Hill Road" not in seat.texts
