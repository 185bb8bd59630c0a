from wingmirror import Level
from wingmirror.bench import client


def test_the_client_benchmark_times_each_part_of_a_client_that_plays_back_exactly():
    figures = client.run(Level.city(blocks=2), players=1, seconds=0.2).figures
    assert min(figures[part] for part in ("network_s", "update_s", "frame_s", "bot_s")) > 0
    assert figures["entities"] > 20
