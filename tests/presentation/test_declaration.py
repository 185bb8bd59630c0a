import subprocess
import sys
from dataclasses import make_dataclass, replace

import pytest
from arena import ARENA
from tanks import write_tanks

from wingmirror import Input, WingmirrorError
from wingmirror import presentation as names
from wingmirror.engine import Box, flag, real
from wingmirror.presentation import Action, Model, Presentation
from wingmirror.presentation.declaration import presentation_of


def test_the_manuals_game_is_declared_without_panda3d_from_any_folder(tmp_path):
    write_tanks(tmp_path)
    program = (
        f"import sys; sys.path.insert(0, {str(tmp_path)!r}); import tanks\n"
        "from wingmirror.presentation.declaration import presentation_of\n"
        "assert presentation_of(tanks.GAME).models['tank'].file.is_file()\n"
        "assert 'panda3d' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_copy_of_a_model_keeps_its_file():
    model = Model("kart.glb")
    assert replace(model, scale=2).file == model.file
    assert str(model.file) == __file__.replace("test_declaration.py", "kart.glb")


@pytest.mark.parametrize(
    ("declared", "said"),
    [
        ("models={'puk': None}", "cannot be 'puk': did you mean 'puck'?"),
        ("models={'puck': 'puck.glb'}", "give Model(file)"),
        ("models={'score': Model('a.glb')}", "it has no solid"),
        ("models={'puck': Model('a.glb', nodes={'fin': Turn('heet')})}", "did you mean 'heat'?"),
        ("models={'puck': Model('a.glb', nodes={'fin': Show('secret')})}", "cannot be 'secret'"),
        ("models={'puck': Model('a.glb', wheels='front')}", "give a list of names"),
        ("models={'puck': Model('a.glb', tint=(255, 0, 0))}", "each from 0 to 1"),
        ("models={'puck': Shape('box', (1, 0, 0))}", "give a Box"),
        ("scenery=Shape(Box((1, 1, 1)), lambda e: e)", "has no entity"),
        ("bindings={'fier': Action('Fire', 'f')}", "did you mean 'fire'?"),
        ("bindings={'fire': 'f'}", "give an Action"),
        ("bindings={'fire': Action('f')}", "give its label and then its buttons"),
        ("bindings={'fire': Action('Fire', 'Up')}", "did you mean 'arrow_up'?"),
        ("bindings={'fire': Action('Fire', 'escape')}", "always opens the menu"),
        ("bindings={'fire': Action('Help', 'f')}", "one of the window's own"),
        ("bindings={'fire': Aim()}", "a flag or a press takes an Action"),
        ("bindings={'x': Aim()}", "from -3.14 to 3.14"),
        ("bindings={'x': Move()}", "a Move sets two fields"),
        ("bindings={'x': Axis('w', 's')}", "give an Action"),
        ("bindings={'x': Action('Go', 'f'), 'fire': Action('Fire', 'f')}", "a button of both"),
        ("actions={Action('Wave', 'v'): 'wave'}", "one of the game's requests"),
        ("camera=Chase", "give Chase()"),
        ("camera=TopDown(distance=0)", "from 1 to 180"),
        ("hud=[Text('Hi')]", "give a function"),
        ("hud=Text('Hi', 'top-left')", "did you mean 'top left'?"),
        ("sounds={'bang': 'bang.wav'}", "give Sound(file)"),
        ("sounds={'bang': Sound('bang.wav')}", "there is no sound file"),
        ("sounds={int: Sound('bang.wav')}", "among the game's events"),
        ("plugins='mine:Plugin'", "give a list"),
    ],
)
def test_a_mistake_gives_one_line_with_its_fix(declared, said):
    def declare():
        presentation = eval(f"Presentation({declared})", {**vars(names), "Box": Box})
        presentation_of(replace(ARENA, presentation=presentation))

    with pytest.raises(WingmirrorError) as caught:
        declare()
    [line] = str(caught.value).splitlines()
    assert said in line


def many(field):
    members = [(f"field_{n}", type(field().default), field()) for n in range(20)]
    return make_dataclass("Many", members, frozen=True)


@pytest.mark.parametrize("keys", [ARENA.input, Input, many(flag), many(lambda: real(-2, 2))])
def test_with_no_bindings_every_field_gets_buttons_of_its_own(keys):
    game = replace(ARENA, input=keys)
    presentation = presentation_of(game)
    bound = [n for key in presentation.bindings_for(game) for n in ([key], key)[type(key) is tuple]]
    assert sorted(bound) == sorted(keys.__dataclass_fields__)
    buttons = [action.buttons for action in presentation.actions_for(game).values()]
    assert all(buttons)
    assert len(set(sum(buttons, ()))) == len(sum(buttons, ()))


def test_a_game_that_takes_the_windows_button_leaves_it_its_others():
    presentation = Presentation(actions={Action("Taunt", "t"): None})
    assert presentation.actions_for(ARENA)["chat"].buttons == ("enter",)
