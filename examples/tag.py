"""Tag with a lasting leaderboard, as a mod: `wingmirror play --mod examples/tag.py`."""

from wingmirror.mods import Mod, Player

mod = Mod("tag")
playing: list[Player] = []
it: Player | None = None
safe_until = 0.0


def make_it(player: Player | None) -> None:
    global it, safe_until
    it, safe_until = player, mod.time + 3
    if player is None:
        mod.hide("It", "objective")
    else:
        mod.show_marker("It", player, colour="red")
        mod.show_objective("Tag", f"{player.name} is it.")


@mod.on_start
def show_board() -> None:
    best = sorted(mod.store.values(), key=lambda row: -row["tags"])[:10]
    mod.show_table("Most tags", [(row["name"], row["tags"]) for row in best])


@mod.command("tag", menu="Play tag")
def join(player: Player) -> None:
    """Join the game of tag, or leave it."""
    if player in playing:
        leave(player)
        return
    player.activity = "tag"
    playing.append(player)
    mod.tell(f"{player.name} is playing tag.")
    if it is None:
        make_it(player)


@mod.on_leave
def leave(player: Player) -> None:
    if player in playing:
        playing.remove(player)
        player.activity = None
        if player is it:
            make_it(playing[0] if playing else None)


@mod.every(0.1)
def touch() -> None:
    if it is None or mod.time < safe_until:
        return
    for other in playing:
        if other is not it and it.distance_to(other) < (5 if it.vehicle else 1.5):
            row = mod.store.setdefault(it.id, {"tags": 0})
            row["name"], row["tags"] = it.name, row["tags"] + 1
            show_board()
            make_it(other)
            return
