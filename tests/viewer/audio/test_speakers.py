"""Real OpenAL, each time in a process of its own because it reads its settings once."""

import os
import subprocess
import sys

import numpy as np

PLAY = """
import time
from wingmirror.city.presentation.audio.clips import make_clips
from wingmirror.viewer.audio.mixer import MIXER, Voice
from wingmirror.viewer.audio.speakers import open_speakers

speakers = open_speakers(make_clips)
speakers.set_volume(1)

def play(seconds, loops):
    for _ in range(round(seconds / 0.02)):
        speakers.set_listener((0, 0, 0), (1, 0, 0), (0, 0, 0))
        speakers.set_loops(loops)
        assert speakers.busy <= MIXER.loops + MIXER.one_shots
        time.sleep(0.02)

# At this pitch the clip goes round several times.
play(1.0, {(0, "truck note"): Voice("truck note", 0.5, 4, (0, 5, 0), (0, 0, 0))})
play(0.6, {})
for _ in range(3):
    speakers.play([Voice("crash", 1, 1, (0, -5, 0), (0, 0, 0))] * 40)
    play(0.1, {(n, "fire"): Voice("fire", 1, 1, (0, -5, 0), (0, 0, 0)) for n in range(100)})
assert speakers.busy >= MIXER.loops
speakers.close()
"""
NO_DEVICE = """
import numpy as np
from wingmirror import Level
from wingmirror.lab import Match
from wingmirror.viewer.camera import CameraView
from wingmirror.viewer.audio.game_sounds import open_audio

client = Match(Level.flat(100)).join("ann").client
sound = open_audio(client.world.game, 1)
sound.update(client.frame(), CameraView(np.zeros(3), np.array([1.0, 0, 0]), 1), 0.1, None)
sound.close()
print(sound.problem)
"""


def run(program, folder, drivers, settings):
    (folder / "alsoft.conf").write_text(settings)
    env = os.environ | {"ALSOFT_DRIVERS": drivers, "ALSOFT_CONF": str(folder / "alsoft.conf")}
    done = subprocess.run([sys.executable, "-c", program], env=env, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_voices_are_panned_loop_without_a_click_and_are_bounded(tmp_path):
    wave = tmp_path / "heard.wav"
    output = f"channels=stereo\nsample-type=float32\nfrequency=48000\n[wave]\nfile={wave}\n"
    run(PLAY, tmp_path, "wave", f"[general]\n{output}")
    data = wave.read_bytes().partition(b"data")[2][4:]
    samples = np.trim_zeros(np.frombuffer(data, "<f4", len(data) // 8 * 2).reshape(-1, 2), axis=0)
    assert np.abs(samples).max() < 0.999

    silence = int(np.flatnonzero(np.convolve(samples.any(axis=1), np.ones(50)) == 0)[0])
    engine, crashes = samples[:silence], samples[silence:]
    assert engine[:, 0].std() > 3 * engine[:, 1].std()
    assert crashes[:, 1].std() > 3 * crashes[:, 0].std()
    bends = np.abs(np.diff(engine[:, 0], 2))
    assert bends.max() < 3 * np.quantile(bends, 0.999)


def test_with_no_sound_device_the_game_goes_on_with_one_line_and_no_other_noise(tmp_path):
    said = run(NO_DEVICE, tmp_path, "alsa", "[alsa]\ndevice=no-such-device\n")
    assert said == "There is no sound device, so the game is silent.\n"
