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
