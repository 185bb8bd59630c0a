import pytest
from msgspec.structs import replace

from wingmirror.bench import evening
from wingmirror.level import Level
from wingmirror.mods import loading

# A short evening: a race of 300 m against one bot, and one round against the same.
SHORTER = {
    "races": "GRID, LOOPS = 2, {'Sprint': 300}\nPRIZE_PER_METRE = PRIZE_PER_SECOND = 30",
    "derby": "FIELD, ROUNDS, ROUND_SECONDS, RING = 2, 1, 6, 16.0",
}


@pytest.mark.slow
def test_a_player_races_fights_and_buys_on_the_poor_link_and_keeps_it_all(tmp_path, monkeypatch):
    for name, settings in SHORTER.items():
        source = loading.mod_file(name).read_text(encoding="utf-8")
        (tmp_path / f"{name}.py").write_text(source + settings, encoding="utf-8")
    monkeypatch.setattr(evening, "SHIPPED", [*(tmp_path / f"{n}.py" for n in SHORTER), "dealer"])
    town = replace(Level.city(blocks=2), traffic=0, crowd=0)
    [ann] = evening.play_evening(town, tmp_path / "save", ["ann"])
    assert ann.is_whole, ann
    assert ann.after.cash == ann.race_prize + ann.derby_prize - 250
    assert ann.after.car.endswith("hatchback")
