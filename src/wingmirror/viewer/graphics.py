"""Opens a window or an offscreen buffer with OpenGL 3.2, or raises a one-line error."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from panda3d.core import (
    FrameBufferProperties,
    GraphicsEngine,
    GraphicsOutput,
    GraphicsPipe,
    GraphicsPipeSelection,
    PNMImage,
    RenderState,
    StringStream,
    TransformState,
    WindowProperties,
    load_prc_file_data,
)

from wingmirror.errors import WingmirrorError

_SETTINGS = """
gl-version 3 2
notify-level fatal
print-pipe-types false
textures-power-2 none
model-cache-dir
x-detectable-auto-repeat true
"""
_SOFTWARE_RENDERERS = ("llvmpipe", "softpipe", "software", "swiftshader", "basic render")
_STDERR = 2
_NO_OPENGL = "install a driver for OpenGL 3.2 (on Debian: libegl1, libgl1 and libgl1-mesa-dri)."

load_prc_file_data("wingmirror", _SETTINGS)


class RenderTarget:
    """A window or an offscreen buffer, and the engine that draws into it."""

    def __init__(self, engine: GraphicsEngine, output: GraphicsOutput, high_quality: bool) -> None:
        self.engine = engine
        self.output = output
        # Whether the renderer is fast enough for antialiasing and large shadow maps.
        self.high_quality = high_quality

    def add_buffer(
        self, name: str, size: tuple[int, int], wanted: FrameBufferProperties, order: int
    ) -> GraphicsOutput | None:
        """Make a buffer that shares this target's OpenGL context. Lower orders are drawn first."""
        host, properties = self.output.get_host(), WindowProperties(size=size)
        flags = GraphicsPipe.BF_refuse_window
        return self.engine.make_output(
            host.get_pipe(), name, order, wanted, properties, flags, host.get_gsg(), host
        )

    def render(self) -> None:
        self.engine.render_frame()
        # Panda3D caches every state that it has ever composed until it is told to collect them.
        TransformState.garbage_collect()
        RenderState.garbage_collect()

    def png(self) -> bytes:
        """Return a screenshot of the last rendered frame, as a PNG file's bytes."""
        image, stream = PNMImage(), StringStream()
        self.output.get_screenshot(image)
        image.remove_alpha()
        image.write(stream, "frame.png")
        return stream.get_data()

    def close(self) -> None:
        self.engine.remove_all_windows()


def open_window(title: str, size: tuple[int, int]) -> RenderTarget:
    for pipe in _pipes("pandagl"):
        properties = WindowProperties(size=size, title=title, origin=(-2, -2))
        high_quality = not _renders_in_software(pipe)
        if render_target := _open(pipe, properties, GraphicsPipe.BF_require_window, high_quality):
            return render_target
        raise WingmirrorError(f"The window has no usable OpenGL: {_NO_OPENGL}")
    raise WingmirrorError(
        "No window could be opened: check the display and its OpenGL driver,"
        " or run `wingmirror demo`, which needs neither."
    )


def open_offscreen(size: tuple[int, int]) -> RenderTarget:
    modules = ("p3headlessgl", "pandagl") if sys.platform == "linux" else ("pandagl",)
    for pipe in _pipes(*modules):
        # Mesa never antialiases a buffer that has no host, so a tiny one hosts the real one.
        if host := _open_tiny(pipe):
            if buffer := host.add_buffer("picture", size, _framebuffer(True), 1):
                return RenderTarget(host.engine, buffer, True)
            host.close()
    raise WingmirrorError(f"There is no OpenGL to draw a screenshot with: {_NO_OPENGL}")


def _pipes(*modules: str) -> Iterator[GraphicsPipe]:
    for module in modules:
        with stderr_muted():
            pipe = GraphicsPipeSelection.get_global_ptr().make_module_pipe(module)
        if pipe is not None and pipe.is_valid():
            yield pipe


@contextmanager
def stderr_muted() -> Iterator[None]:
    """Silence stderr, to which Xlib and Mesa report each optional extension that is missing."""
    kept = os.dup(_STDERR)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), _STDERR)
        yield
    finally:
        os.dup2(kept, _STDERR)
        os.close(kept)


def _renders_in_software(pipe: GraphicsPipe) -> bool:
    """Return whether OpenGL runs on the CPU.

    It asks a tiny buffer, because a window's antialiasing cannot be changed once it is open.
    """
    probe = _open_tiny(pipe)
    if probe is None:
        return False
    renderer = probe.output.get_gsg().get_driver_renderer().lower()
    probe.close()
    return any(name in renderer for name in _SOFTWARE_RENDERERS)


def _framebuffer(high_quality: bool) -> FrameBufferProperties:
    wanted = FrameBufferProperties()
    wanted.set_rgb_color(True)
    wanted.set_rgba_bits(8, 8, 8, 0)
    wanted.set_depth_bits(24)
    wanted.set_multisamples(4 if high_quality else 0)
    return wanted


def _open_tiny(pipe: GraphicsPipe) -> RenderTarget | None:
    return _open(pipe, WindowProperties(size=(8, 8)), GraphicsPipe.BF_refuse_window, False)


def _open(
    pipe: GraphicsPipe, properties: WindowProperties, flags: int, high_quality: bool
) -> RenderTarget | None:
    wanted = _framebuffer(high_quality)
    wanted.set_back_buffers(1 if flags == GraphicsPipe.BF_require_window else 0)
    engine = GraphicsEngine()
    flags |= GraphicsPipe.BF_fb_props_optional
    output = engine.make_output(pipe, "picture", 0, wanted, properties, flags)
    engine.open_windows()
    if output is not None and output.is_valid():
        gsg = output.get_gsg()
        glsl = gsg.get_driver_shader_version_major(), gsg.get_driver_shader_version_minor()
        if glsl >= (1, 50) and gsg.supports_buffer_texture and gsg.supports_geometry_instancing:
            return RenderTarget(engine, output, high_quality)
    engine.remove_all_windows()
    return None
