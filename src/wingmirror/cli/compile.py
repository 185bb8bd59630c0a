"""`wingmirror compile`: compiles the kernels ahead of its first start."""

from wingmirror.cli.terminal import say


def compile_() -> None:
    """Compile the kernels now, as when building an image."""
    from wingmirror.engine.kernels import compile_kernels

    say("Compiling the kernels...")
    count, compiled = compile_kernels()
    say(f"All {count} kernels are ready, and {count - compiled} of them were already.")
