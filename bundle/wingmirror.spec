# PyInstaller's recipe for the bundle of the system that it runs on. `make bundle` runs it.

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from PyInstaller.utils.hooks import (
    collect_data_files,
    collect_dynamic_libs,
    copy_metadata,
    is_package,
)

sys.path[:0] = [SPECPATH, str(Path(SPECPATH).parent / "src")]
import contents
from licences import write_licences

HERE, IS_WINDOWS = Path(SPECPATH), sys.platform == "win32"
NAME = "wingmirror-windows" if IS_WINDOWS else "wingmirror-linux"
# Panda3D loads these by name. The rest of its plug-ins are large, and some are not free.
PANDA_PLUGINS = ("libpandagl.", "libp3openal_audio.")
PANDA_UNUSED = ["direct", "pandac", "panda3d_tools"]
# The graphics driver needs the system's own version of these.
LEFT_TO_LINUX = re.compile(r"lib(stdc\+\+|gcc_s|X\w+|xcb|E?GL\w*|bsd|md|z|expat|mvec)\.so")
# Numba's thread pools are for parallel kernels. Readline is under the GPL.
UNUSED = ["tkinter", "readline", "numba.np.ufunc.omppool", "numba.np.ufunc.tbbpool"]
NOT_DATA = ["**/*.pyi", "**/*.h", "**/*.c", "**/*.pyx", "**/*.pxd", "**/*.lib", "**/tests"]

needed, others = contents.packages()
datas = [(path, path.parent.relative_to(contents.SOURCE)) for path in contents.own_files()]
datas.append((HERE / "Config.prc", "panda3d/etc"))
libraries = collect_dynamic_libs("panda3d")
binaries = [each for each in libraries if Path(each[0]).name.startswith(PANDA_PLUGINS)]
for package in filter(is_package, sorted({*needed} - {"panda3d", *PANDA_UNUSED})):
    datas += collect_data_files(package, excludes=NOT_DATA)
for distribution in ("wingmirror", *contents.distributions()):
    datas += [(Path(folder, "METADATA"), to) for folder, to in copy_metadata(distribution)]

found = Analysis(
    [str(HERE / "launcher.py")],
    pathex=[str(contents.SOURCE)],
    binaries=binaries,
    datas=[(str(source), str(to)) for source, to in datas],
    hiddenimports=contents.own_modules(),
    excludes=[*others, *PANDA_UNUSED, *UNUSED],
)
binaries = [each for each in found.binaries if not LEFT_TO_LINUX.match(each[0])]
# These name the folders of the machine that builds the bundle.
datas = [each for each in found.datas if not each[0].endswith(("direct_url.json", "RECORD"))]
modules = PYZ(found.pure)
consoles = {"Wingmirror": False, "wingmirror-console": True} if IS_WINDOWS else {"Wingmirror": True}
programs = [
    EXE(modules, found.scripts, exclude_binaries=True, name=name, console=console)
    for name, console in consoles.items()
]
COLLECT(*programs, binaries, datas, name=NAME)

folder = Path(DISTPATH, NAME)
# The bundle compiles its own kernels, and the next build starts from those that it has.
kernels, kept = folder / "_internal/wingmirror/engine/__pycache__", Path(workpath, "kernels")
if kept.exists():
    shutil.copytree(kept, kernels)
os.environ.pop("NUMBA_CACHE_DIR", None)
subprocess.run([folder / Path(programs[-1].name).name, "compile"], check=True)
shutil.copytree(kernels, kept, dirs_exist_ok=True)

shutil.copyfile(HERE / "README.txt", folder / "README.txt")
entries = (*found.pure, *found.scripts, *binaries, *datas)
sources = [source for _, source, kind in entries if kind != "SYMLINK" and source not in (None, "-")]
write_licences(sources, folder / "licences")
if IS_WINDOWS:
    shutil.make_archive(str(folder), "zip", DISTPATH, NAME)
    shutil.rmtree(folder)
