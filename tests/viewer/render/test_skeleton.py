"""Where the vertices of a model go as its nodes move. None of this needs OpenGL."""

from math import pi

import numpy as np
import pytest
from gltf_writer import Writer, box, turn, y_up

from wingmirror import WingmirrorError
from wingmirror.gltf.reader import read_gltf
from wingmirror.gltf.transforms import MODEL_AXES, moved_points
from wingmirror.vectors import from_axis, from_heading
from wingmirror.viewer.render.skeleton import Animator, NodeMotion, Skeleton, WheelNodes

# In Blender a model's front is -y and its left is +x. These are (ahead, left, up).
CUBE = box((-0.5, -0.5, -0.5), (0.5, 0.5, 0.5))


def blender(ahead, left, up):
    return left, -ahead, up


class Posed:
    def __init__(self, writer, folder, moving=()):
        self.gltf = read_gltf(writer.save(folder / "model.glb"))
        self.skeleton = Skeleton(self.gltf, MODEL_AXES, moving)

    def points(self, number, motions=None, playing=None):
        bones = self.skeleton.pose(1, motions or {}, playing)[0]
        [bound] = self.skeleton.bound_parts(number)
        matrices = bones[bound.bones[..., 0]]
        if bound.weights is not None:
            matrices = (bones[bound.bones] * bound.weights[..., None, None]).sum(axis=1)
        return moved_points(matrices, moved_points(bound.matrix, bound.part.positions))

    def middle(self, *arguments, **keywords):
        return pytest.approx(self.points(*arguments, **keywords).mean(axis=0), abs=1e-3)


def test_a_moving_node_takes_its_children_along_and_their_axes_turn_with_it(tmp_path):
    writer = Writer()
    # However the artist has turned and scaled the parents, motions are in the entity's axes.
    hull = writer.node("hull", None, (0, 0, 1), pi, (2, 2, 2))
    gun = writer.node("gun", None, parent=writer.node("turret", None, parent=hull))
    tip = writer.node("tip", writer.mesh([CUBE]), blender(-1, 0, 0), parent=gun)
    model = Posed(writer, tmp_path, ["turret", "gun"])
    assert model.middle(tip) == (2, 0, 1)
    left = NodeMotion(turn=np.array([from_heading(pi / 2)]), shift=np.array([(0, 0, 3)]))
    raised = NodeMotion(turn=np.array([from_axis((0, 1, 0), -pi / 6)]))
    assert model.middle(tip, {"turret": left}) == (0, 2, 4)
    assert model.middle(tip, {"turret": left, "gun": raised}) == (0, 3**0.5, 5)
    assert np.ptp(model.points(tip, {"gun": NodeMotion(scale=np.zeros(1))}), axis=0).max() == 0


def test_wheels_roll_about_their_hubs_as_far_as_is_driven_and_the_front_ones_steer(tmp_path):
    writer, hubs = Writer(), {"front": (1, 0.7, 0.5), "back": (-1, 0.7, 0.5)}
    for name, hub in hubs.items():
        # Their origins are left at the model's, as applying transforms in Blender leaves them.
        writer.node(name, writer.mesh([CUBE + blender(*hub)]))
    model = Posed(writer, tmp_path, hubs)
    wheels = WheelNodes(model, list(hubs))
    wheels.motions([7], np.array([(5, 5, 0, *from_heading(pi / 2))]))
    quarter_turn = np.array([(5, 5 + pi / 4, 0, *from_heading(pi / 2))])
    motions = wheels.motions([7], quarter_turn, np.array([pi / 2]))
    (x, y, z), (front, back) = (model.points(1) - hubs["back"]).T, hubs.values()
    assert model.points(1, motions) - back == pytest.approx(np.column_stack([z, y, -x]), abs=1e-5)
    assert model.points(0, motions) - front == pytest.approx(np.column_stack([-y, z, -x]), abs=1e-5)


@pytest.fixture
def arm(tmp_path):
    """A cube that is skinned to an elbow 1 m up, and is 2 m ahead of it."""
    writer = Writer()
    elbow = writer.node("elbow", None, (0, 0, 1), parent=writer.node("root"))
    skin = writer.skin([0, elbow], [(0, 0, 0), (0, 0, 1)])
    writer.node(
        "hand", writer.mesh([CUBE + blender(2, 0, 1), None, [1] * 12]), (9, 9, 9), skin=skin
    )
    swing = [turn((0, 0, 1), 0), [-each for each in turn((0, 0, 1), 2 * pi / 3)]]
    writer.animation("swing", [0.5, 2.5], {(elbow, "rotation"): swing})
    steps = y_up([(0, 0, 1), (0, 0, 5), (0, 0, 5)])
    writer.animation("step", [0, 1, 2], {(elbow, "translation"): steps}, "STEP")
    spline = y_up([(0, 0, z) for z in (0, 1, 4, 0, 3, 0)])
    writer.animation("ease", [0, 2], {(elbow, "translation"): spline}, "CUBICSPLINE")
    return Posed(writer, tmp_path)


@pytest.mark.parametrize(
    ("name", "seconds", "options", "middle"),
    [
        (None, 1, {}, (2, 0, 1)),
        ("swing", 0.5, {}, (3**0.5, 1, 1)),
        ("swing", 3.5, {}, (0, 2, 1)),
        ("swing", 0.25, {"speeds": [-2]}, (0, 2, 1)),
        ("swing", 9, {"loops": [False]}, (-1, 3**0.5, 1)),
        ("step", 0.9, {}, (2, 0, 1)),
        ("step", 1.1, {}, (2, 0, 5)),
        ("ease", 1, {}, (2, 0, 3)),
    ],
)
def test_a_skin_follows_its_animation(arm, name, seconds, options, middle):
    playing = Animator(arm.skeleton).advance([3], [name], seconds, **options)
    assert arm.middle(2, playing=playing) == middle


def test_one_animation_fades_into_the_next_and_each_entity_has_its_own_time(arm):
    animator = Animator(arm.skeleton)
    animator.advance([3], ["step"], 1.5)
    playing = animator.advance([3, 4], [None, "step"], 0.1)
    assert arm.middle(2, playing=playing[:1]) == (2, 0, 3)
    assert arm.middle(2, playing=playing[1:]) == (2, 0, 1)
    assert arm.middle(2, playing=animator.advance([3], [None], 0.11)) == (2, 0, 1)


def test_an_unknown_animation_is_one_line_that_lists_the_others(arm):
    with pytest.raises(WingmirrorError, match="no animation 'run': use one of 'swing', 'step'"):
        Animator(arm.skeleton).advance([1], ["run"], 0)
