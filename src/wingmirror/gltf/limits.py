"""How large a glTF file may be, and the error for one that cannot be used."""

# A file and its buffers together, and each of its images.
MAX_BYTES = 256 * 2**20
# The values in its JSON, counted before it is parsed.
MAX_JSON_VALUES = 2_000_000
MAX_FILES = 4096
MAX_NODES = 50_000
MAX_DEPTH = 100
# These three count a mesh again for each node and instance that places it. A part is a mesh's
# triangles of one material, which glTF calls a primitive.
MAX_PARTS = 100_000
MAX_TRIANGLES = 2_000_000
MAX_VERTICES = 3 * MAX_TRIANGLES
MAX_COLLIDING_TRIANGLES = 500_000
# The numbers in all accessors that are read. Accessors may overlap, so the bytes do not limit them.
MAX_NUMBERS = 64_000_000
# Metres from the origin. Here float32 positions are a centimetre apart.
MAX_DISTANCE = 100_000
# The nodes of one model that move, with their parents.
MAX_BONES = 1024
MAX_IMAGE_SIDE = 8192
MAX_PIXELS = 2 * MAX_IMAGE_SIDE**2


class GltfError(Exception):
    """What is wrong with a file, worded to follow the file's name."""


class Damaged(GltfError):
    def __init__(self, reason: str) -> None:
        super().__init__(f"is damaged ({reason}): export it again")


def check_limit(count: int, most: int, things: str, fix: str = "simplify it") -> None:
    if count > most:
        raise GltfError(f"has {count:,} {things}, and the limit is {most:,}: {fix}")


def quoted(text: str) -> str:
    """Return a file's own text in a form that is safe to print, and short."""
    return repr(text if len(text) <= 80 else text[:77] + "...")
