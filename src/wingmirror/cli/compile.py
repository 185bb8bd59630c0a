"""`wingmirror compile`: compiles the server's kernels ahead of its first start."""

from wingmirror.cli.terminal import say


def compile_() -> None:
    """Compile the server's kernels now, as when building an image."""
    from wingmirror.engine.kernels import compile_kernels

    say("Compiling the server's kernels...")
    count, compiled = compile_kernels()
    say(f"All {count} kernels are ready, and {count - compiled} of them were already.")
