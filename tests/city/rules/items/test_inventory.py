from collections import Counter

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stories import (
    ask,
    carried,
    dormant_car,
    hand,
    knows,
    new_match,
    notices,
    prompts,
    settle,
    steps,
    tap,
    until,
    use,
)

from wingmirror import Input
from wingmirror.bench.scenes import poor_link
from wingmirror.city.game import CITY
from wingmirror.city.rules.buildings.fittings import Lock, Stock
from wingmirror.city.rules.buildings.security import code_of
from wingmirror.city.rules.items import piles
from wingmirror.city.rules.items.bags import BAG_STACKS, LARGEST_STACK, Bag, Item, Stack
from wingmirror.city.rules.items.loot import RESTOCK_TICKS
from wingmirror.city.rules.items.piles import Pile
from wingmirror.city.rules.messages import ClosePanel, Drop, Panel, PanelKind, Put, Take, UseItem
from wingmirror.city.rules.people.citizen import Cause
from wingmirror.city.rules.people.injuries import hurt
from wingmirror.city.rules.players.control import ACTION_BURST
from wingmirror.engine.sim.invariants import check_invariants
from wingmirror.lab import Link
from wingmirror.level import Wall


def chest(match, *stacks, at=(1.2, 0)):
    box = match.world[match.world.spawn("container", at, stock=Stock.NOTHING)]
    box.bag = Bag(stacks)
    return box


def test_a_player_takes_from_a_container_and_puts_back_and_never_guesses():
    match = new_match()
    ann = match.join("ann", poor_link(), at=(0, 0))
    box = chest(match, Stack(Item.CASH, 50), Stack(Item.MEDKIT, 2))
    settle(match)
    use(match, ann, "Open")
    assert knows(ann).panel.stacks == box.bag.stacks
    assert ann.client.world[box.id].is_open
    ann.client.request(Take(Stack(Item.CASH, 20)))
    assert all(carried(ann) == {} for _ in steps(match, 0.14))
    ask(match, ann, Take(Stack(Item.MEDKIT, 9)), Put(Stack(Item.CASH, 5)), Put(Stack(Item.GUN)))
    assert carried(ann) == {Item.CASH: 15, Item.MEDKIT: 2}
    assert knows(ann).panel.stacks == (Stack(Item.CASH, 35),)
    use(match, ann, "Close")
    assert (prompts(match, ann), box.is_open) == ("Open", False)


def test_nothing_is_taken_unopened_from_afar_through_a_wall_or_in_negative_amounts():
    match = new_match(walls=(Wall(((2, -5), (2, 5)), height=3, thickness=0.2),))
    ann = match.join("ann", at=(0, 0))
    box = chest(match, Stack(Item.CASH, 50))
    ask(match, ann, Take())
    for place in ((-4, 0), (2.6, 0)):
        use(match, ann, "Open")
        ask(match, ann, Take(Stack(Item.CASH, -5)), Put(Stack(Item.CASH, -5)))
        ask(match, ann, Drop(Stack(Item.CASH, -5)))
        match.world.teleport(ann.character, place)
        ask(match, ann, Take())
        assert (prompts(match, ann), knows(ann).panel) == (None, Panel())
        match.world.teleport(ann.character, (0, 0))
        settle(match)
    assert (carried(ann), box.bag.count(Item.CASH)) == ({}, 50)


def test_requests_that_come_too_often_are_refused():
    match = new_match()
    ann = match.join("ann", at=(0, 0))
    chest(match, Stack(Item.CASH, 500))
    settle(match)
    use(match, ann, "Open")
    ask(match, ann, *[Take(Stack(Item.CASH, 1))] * 120)
    match.run(2)
    assert ACTION_BURST <= carried(ann)[Item.CASH] <= ACTION_BURST + 20


def test_dropped_items_lie_in_one_pile_with_a_twin_until_someone_picks_them_up():
    match = new_match()
    ann, bob = match.join("ann", at=(0, 0)), match.join("bob", poor_link(), at=(1, 0))
    hand(match, ann, Item.CASH, 30)
    ask(match, ann, Drop(Stack(Item.CASH, 10)), Drop(Stack(Item.CASH, 5)))
    (twin,) = bob.client.world.every(Pile)
    assert (twin.item, twin.position) == (Item.CASH, pytest.approx((0, 0, 0.1), abs=0.02))
    use(match, bob, "Pick up")
    assert carried(ann) == carried(bob) == {Item.CASH: 15}
    assert not bob.client.world.every(Pile)


def test_the_oldest_pile_goes_when_there_are_too_many(monkeypatch):
    monkeypatch.setattr(piles, "MOST_PILES", 2)
    world = new_match().world
    for x in (0, 5, 10):
        piles.drop_bag(world, Bag([Stack(Item.CASH)]), world[world.spawn("person", (x, 0))])
    assert sorted(pile.position[0] for pile in world.every(Pile)) == [5, 10]


def test_full_pockets_leave_the_rest_where_it_is_and_still_fit_one_event():
    match = new_match()
    ann = match.join("ann", at=(0, 0))
    keys = [Stack(Item.KEY, LARGEST_STACK, 200_000 + i) for i in range(BAG_STACKS)]
    box = chest(match, *keys)
    hand(match, ann, Item.CASH)
    use(match, ann, "Open")
    ask(match, ann, Take())
    assert (len(knows(ann).pockets.stacks), box.bag.stacks) == (BAG_STACKS, (keys[-1],))
    assert notices(ann) == ["Your pockets are full."]


def test_a_container_is_stocked_when_it_is_first_opened_and_again_a_minute_later():
    match = new_match()
    ann = match.join("ann", at=(0, 0))
    box = match.world[match.world.spawn("container", (1.2, 0), stock=Stock.WEAPONS)]
    settle(match)
    for guns, wait in ((1, 0), (1, RESTOCK_TICKS), (2, 0)):
        use(match, ann, "Open")
        ask(match, ann, Take(), ClosePanel())
        assert carried(ann)[Item.GUN] == guns
        box.stocked_at -= wait


def test_an_open_trunk_wakes_its_car_and_keeps_it_awake_and_holds_what_is_put_in():
    match = new_match()
    car = dormant_car(match.world, (0, 0))
    ann = match.join("ann", at=(-3, 0))
    hand(match, ann, Item.GOODS)
    use(match, ann, "Open trunk")
    assert (car.mode, car.stays_awake()) == ("simulated", True)
    assert ann.client.world[car.id].trunk_open
    ask(match, ann, Put(Stack(Item.GOODS)), ClosePanel())
    assert not car.stays_awake()
    match.world.despawn(car)
    assert match.world.every(Pile)[0].bag.count(Item.GOODS) == 1


def test_a_corpse_has_its_cause_and_can_be_searched_but_someone_alive_cannot():
    match = new_match()
    ann = match.join("ann", poor_link(), at=(0, 0))
    victim = match.world[match.world.spawn("person", (1.2, 0))]
    settle(match)
    assert prompts(match, ann) is None
    hurt(victim, 100, Cause.SHOT)
    settle(match)
    assert ann.client.world[victim.id].cause == Cause.SHOT
    use(match, ann, "Search")
    ask(match, ann, Take(), Put(Stack(Item.CASH)))
    assert carried(ann)[Item.CASH] > 1
    assert (knows(ann).panel.kind, knows(ann).panel.stacks) == (PanelKind.BODY, ())


def test_a_medkit_heals_and_is_spent_only_on_someone_hurt():
    match = new_match()
    ann = match.join("ann")
    hand(match, ann, Item.MEDKIT, 2)
    hurt(match.world[ann.character], 30)
    ask(match, ann, *[UseItem(Stack(Item.MEDKIT))] * 2)
    assert (match.world[ann.character].health, carried(ann)) == (100, {Item.MEDKIT: 1})


STACKS = st.builds(Stack, st.sampled_from([Item.CASH, Item.GUN]), st.integers(-1, 60))
MOVES = st.one_of(
    st.builds(Take, st.none() | STACKS),
    st.builds(Put, STACKS),
    st.builds(Drop, STACKS),
    st.sampled_from(["use", "use", "die", "leave", "cut"]),
)


@pytest.mark.slow
@settings(max_examples=12)
@given(
    st.integers(0, 99),
    st.lists(st.tuples(st.integers(0, 1), MOVES, st.integers(0, 12)), min_size=12, max_size=24),
)
def test_no_item_is_doubled_or_lost_between_two_players_at_one_container(seed, moves):
    match = new_match(seed)
    world, places = match.world, [(0, 0.4), (0, -0.4)]
    chest(match, Stack(Item.CASH, 100), Stack(Item.GUN, 3))

    def arrive(i):
        player = match.join("p", Link(100, 40, loss=0.2, duplicate=0.3), at=places[i])
        tap(player, "use")
        return player

    def check(ticks):
        for _ in range(ticks):
            match.step()
            total = Counter()
            for number in world:
                for stack in getattr(world[number], "bag", Bag()).stacks:
                    total[stack.item] += stack.count
            assert total == {Item.CASH: 100, Item.GUN: 3}

    players = [arrive(0), arrive(1)]
    check(20)
    for i, move, ticks in moves:
        me = world[players[i].character]
        if move == "use":
            tap(players[i], "use")
        elif move == "die":
            hurt(me, 100)
            me.timer = min(me.timer, 20)
        elif move == "leave":
            match.leave(players[i])
            players[i] = arrive(i)
        elif move == "cut":
            players[i].link.cut(0.3)
        else:
            players[i].client.request(move)
        check(ticks)
    check(90)
    check_invariants(world)
    for player in players:
        assert knows(player).pockets.stacks == world[player.character].bag.stacks


def test_a_player_who_dies_drops_all_that_they_had_and_one_who_leaves_nothing():
    match = new_match()
    ann, bob = match.join("ann", at=(20, 0)), match.join("bob", at=(30, 0))
    for player in (ann, bob):
        hand(match, player, Item.CASH, 7)
    hurt(match.world[ann.character], 100)
    match.leave(bob)
    until(match, lambda: not carried(ann))
    lying = {round(pile.position[0]): pile.bag.stacks for pile in match.world.every(Pile)}
    assert lying == {20: (Stack(Item.CASH, 7),)}


def overhear(match, player):
    """Record everything that arrives for a player from now on, as it comes off the link."""
    heard, update = [], player.client.update

    def listen(now):
        heard.extend([bytes(player._channel.stream_in), *player._channel.datagrams_in])
        update(now)

    player.client.update = listen
    return heard


def what_eve_hears(secret_cash, code):
    match = new_match()
    world = match.world
    eve = match.join("eve", at=(0, 0))
    heard = overhear(match, eve)
    chest(match, Stack(Item.CASH, secret_cash), at=(0, 4))
    chest(match, Stack(Item.CASH, secret_cash), at=(6.2, 0))
    world.spawn("door", (-1.2, 0), lock=Lock.KEYPAD, site=1)
    world.secret_random.getrandbits(code * 512)
    ann = match.join("ann", at=(5, 0))
    hand(match, ann, Item.NOTE, tag=1)
    use(match, eve, "Enter code")
    use(match, ann, "Open")
    ask(match, ann, Take(), UseItem(Stack(Item.NOTE, 1, 1)))
    assert carried(ann)[Item.CASH] == secret_cash
    assert notices(ann) == [f"The note says {code_of(world, 1)}."]
    ask(match, eve, Take(), UseItem(Stack(Item.NOTE, 1, 1)))
    eve.input = Input(move_y=1)
    match.run(2)
    return code_of(world, 1), [CITY.levels.pack(world.level), *heard]


def test_nothing_that_a_client_receives_depends_on_codes_shut_containers_or_others_pockets():
    (code, heard), (other_code, otherwise) = what_eve_hears(771_234, 1), what_eve_hears(5, 2)
    assert code != other_code
    assert len(heard) > 200
    assert heard == otherwise
    for secret in (code.encode(), msgspec.msgpack.encode(771_234)):
        assert not any(secret in data for data in heard)
