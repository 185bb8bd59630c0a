from mod_stories import answer, modded
from stories import until


def test_cash_buys_paints_repairs_and_fetches_a_car():
    match, ann, player = modded("dealer")
    assert "costs $250, and you have $0" in answer(match, ann, "/dealer buy hatchback")
    assert (player.car, len(match.world)) == (None, 1)
    player.cash = 1000
    ann.say("/dealer")
    for menu, option in ("Dealer", "Buy a car"), ("Buy a car", "Hatchback"):
        until(match, lambda menu=menu: ann.screen.menu == menu)
        ann.choose(option)
    until(match, lambda: player.car)
    car = player.car
    assert (car.model, player.cash, car.distance_to(player) < 5) == ("hatchback", 750, True)
    match.run(0.2)
    assert "no paint 'plaid'" in answer(match, ann, "/dealer paint plaid")
    assert "nothing wrong" in answer(match, ann, "/dealer repair")
    car.health, car.paint = 60, "red"
    answer(match, ann, "/dealer paint teal")
    answer(match, ann, "/dealer repair")
    assert (car.paint, car.health, player.cash) == ("teal", 100, 660)

    player.move_to((300, 0))
    assert "too far away" in answer(match, ann, "/dealer paint red")
    answer(match, ann, "/dealer fetch")
    assert (car.distance_to(player) < 5, player.cash) == (True, 640)

    # A bought car is not lost by driving another, and fetching it leaves only one.
    player.enter(match.mods["dealer"].spawn_vehicle("van", player))
    assert "You are in it" in answer(match, ann, "/dealer fetch")
    answer(match, ann, "/dealer fetch hatchback")
    assert (player.car.model, player.car.paint, player.cash) == ("hatchback", "teal", 520)
    assert not car.exists
    assert "no coupe to fetch" in answer(match, ann, "/dealer fetch coupe")


def test_the_dealer_does_not_serve_a_player_in_a_race():
    match, ann, player = modded("races", "dealer")
    player.cash, player.activity = 999, "a race"
    assert "busy with a race" in answer(match, ann, "/dealer buy car")


def test_a_second_delivery_spares_the_first_if_it_is_now_an_absent_players_car():
    match, ann, bob, buyer, thief = modded("dealer", names=("ann", "bob"))
    buyer.cash = 2000
    match.run(0.1)
    answer(match, ann, "/dealer buy car")
    thief.enter(stolen := buyer.car)
    match.leave(bob)
    match.run(0.1)
    answer(match, ann, "/dealer buy van")
    assert (buyer.car.model, stolen.exists) == ("van", True)
