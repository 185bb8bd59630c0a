"""The dealer, where cash buys, repairs, paints and fetches a car. It delivers anywhere in town."""

from collections.abc import Callable
from functools import partial

from wingmirror.mods import PAINTS, Mod, Player, RefusalError, Vehicle

mod = Mod("dealer")

PRICES = {"hatchback": 250, "car": 500, "van": 700, "coupe": 1200, "truck": 2000}
PAINT_PRICE, FETCH_PRICE = 40, 20
# A repair costs this, and $1 for each point of health.
REPAIR_PRICE = 10
# A model that a player has bought is replaced for this, which is more than any repair.
REPLACEMENT_PRICE = 120
# A car is repaired or painted within this distance (m) of its owner, and below this speed (m/s).
REACH, STANDSTILL = 30.0, 2.0

# The last vehicle that was delivered to each player's id, which the next one replaces.
delivered: dict[str, Vehicle] = {}


def garage(player: Player) -> dict[str, str]:
    """Return the paint of each model that a player has bought."""
    return dict(mod.store.get(player.id, {}))


def check(player: Player, price: int) -> None:
    """Refuse a player who cannot deal now, or cannot pay. Cash is taken only once all is done."""
    if player.activity:
        raise RefusalError(f"The dealer can wait: you are busy with {player.activity}.")
    if not player.is_alive:
        raise RefusalError("The dealer serves only the living.")
    if player.cash < price:
        raise RefusalError(
            f"That costs ${price:,}, and you have ${player.cash:,}. Races, derbies and jobs pay."
        )


def car_at_hand(player: Player) -> Vehicle:
    if (car := player.car) is None:
        raise RefusalError("You have no car. Buy one, or drive any: the last you drove is yours.")
    if car.distance_to(player) > REACH:
        raise RefusalError("Your car is too far away. Have it fetched first.")
    if car.speed > STANDSTILL:
        raise RefusalError("Stop the car first.")
    return car


def repair_price(car: Vehicle) -> int:
    return REPAIR_PRICE + 100 - car.health if car.is_damaged else 0


def deliver(player: Player, model: str, price: int) -> None:
    check(player, price)
    owned = garage(player)
    car = mod.spawn_vehicle(model, player, paint=owned.get(model))
    player.car = car
    player.cash -= price
    mod.store[player.id] = owned | {model: car.paint}
    old, delivered[player.id] = delivered.get(player.id), car
    if old is not None and old.is_abandoned:
        old.remove()
    player.show_marker("car", car, label=f"Your {model}", colour="green", seconds=8)
    player.tell(f"Your {car.paint} {model} is here, for ${price:,}.")


@mod.command("dealer buy")
def buy(player: Player, model: str = "") -> None:
    """Buy a car. It becomes your car, and stays in your garage for good."""
    model, owned = model.lower(), garage(player)
    if not model:
        options = {
            f"{each.capitalize()}\t${price:,}": partial(buy, model=each)
            for each, price in PRICES.items()
            if each not in owned
        }
        if not options:
            raise RefusalError("You have one of each.")
        text = f"You have ${player.cash:,}. The new car replaces yours, so empty its trunk first."
        player.show_menu("Buy a car", options, text)
    elif model not in PRICES:
        raise RefusalError(f"The dealer sells: {', '.join(PRICES)}.")
    elif model in owned:
        raise RefusalError(f"You have bought a {model} already: /dealer fetch {model}")
    else:
        deliver(player, model, PRICES[model])


@mod.command("dealer repair")
def repair(player: Player) -> None:
    """Repair your car, tyres too."""
    car = car_at_hand(player)
    if not (price := repair_price(car)):
        raise RefusalError("There is nothing wrong with your car.")
    check(player, price)
    car.repair()
    player.cash -= price
    player.tell(f"Your {car.model} is as new, for ${price}.")


@mod.command("dealer paint")
def paint(player: Player, colour: str = "") -> None:
    """Paint your car."""
    car = car_at_hand(player)
    check(player, PAINT_PRICE)
    if not colour:
        options = {each.capitalize(): partial(paint, colour=each) for each in PAINTS}
        player.show_menu(f"Paint your {car.model}", options, f"Any colour costs ${PAINT_PRICE}.")
        return
    if colour.lower() == car.paint:
        raise RefusalError(f"Your {car.model} is {car.paint} already.")
    car.paint = colour
    player.cash -= PAINT_PRICE
    if car.model in (owned := garage(player)):
        mod.store[player.id] = owned | {car.model: car.paint}
    player.tell(f"Your {car.model} is now {car.paint}, for ${PAINT_PRICE}.")


def fetch_price(car: Vehicle) -> int:
    """Return the price of bringing a car, which for a wreck includes its repair."""
    return FETCH_PRICE + repair_price(car) * car.is_wreck


@mod.command("dealer fetch")
def fetch(player: Player, model: str = "") -> None:
    """Have your car brought to you, or another that you have bought."""
    car, model = player.car, model.lower()
    if car is None or model not in ("", car.model):
        if model not in (owned := garage(player)):
            choices = f"Name one of yours: {', '.join(owned)}." if owned else "Buy one first."
            raise RefusalError(f"You have no {model or 'car'} to fetch. {choices}")
        deliver(player, model, REPLACEMENT_PRICE)
        return
    if car.riders:
        raise RefusalError("You are in it." if player in car.riders else "Someone is in your car.")
    check(player, price := fetch_price(car))
    car.move_to(player, player.heading)
    if car.is_wreck:
        car.repair()
    player.cash -= price
    player.show_marker("car", car, label=f"Your {car.model}", colour="green", seconds=8)
    player.tell(f"Your {car.model} is here, for ${price}.")


@mod.command("dealer", menu="Dealer")
def counter(player: Player) -> None:
    """Open the dealer's menu."""
    check(player, 0)
    car = player.car
    options: dict[str, Callable[..., None]] = {"Buy a car": buy}
    if car is not None:
        if car.is_damaged:
            options[f"Repair your {car.model}\t${repair_price(car)}"] = repair
        options[f"Paint your {car.model}\t${PAINT_PRICE}"] = paint
        options[f"Fetch your {car.model}\t${fetch_price(car)}"] = fetch
    for model in garage(player):
        if car is None or model != car.model:
            options[f"Fetch your {model}\t${REPLACEMENT_PRICE}"] = partial(fetch, model=model)
    player.show_menu("Dealer", options, f"You have ${player.cash:,}.")


@mod.on_leave
def forget(player: Player) -> None:
    delivered.pop(player.id, None)
