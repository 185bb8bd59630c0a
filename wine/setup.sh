#!/usr/bin/env bash
# Sets up Wine in build/wine, with Python for Windows and the Windows wheels. It is for Debian.
# The argument is a Python that has pip.
set -euo pipefail
python=$("$1" -c 'import sys; print(sys.executable)')
cd "$(dirname "$0")/.."
folder=$PWD/build/wine

command -v micromamba >/dev/null || {
    echo "Python for Windows comes from conda-forge: install micromamba, and try again." >&2
    exit 1
}
# The rest are for the window, its screenshot and the machines that the checks join.
bash .ci/install wine wine64 gcc-mingw-w64-x86-64-win32 \
    xvfb xdotool xclip libgl1 libgl1-mesa-dri libglx-mesa0 iproute2 nftables util-linux

if [[ ! -e $folder/python/python.exe ]]; then
    micromamba create --quiet --yes --prefix "$folder/python" --platform win-64 \
        --override-channels --channel conda-forge python=3.11
fi
# pip judges markers for the machine that it runs on, so what only Windows needs is named here.
"$python" -m pip install --quiet --disable-pip-version-check --upgrade --no-compile \
    --target "$folder/python/Lib/site-packages" --platform win_amd64 --python-version 3.11 \
    --only-binary=:all: -c constraints.txt '.[view,plots,examples,bundle]' \
    grimp hypothesis jsonschema pytest pytest-xdist colorama pefile pywin32-ctypes

if [[ ! -e $folder/prefix/system.reg ]]; then
    env -u DISPLAY wine/run wineboot --init
    env -u DISPLAY wine/run winecfg -v win10
fi
x86_64-w64-mingw32-gcc -shared -O2 wine/bcryptprimitives.c -ladvapi32 \
    -o "$folder/prefix/drive_c/windows/system32/bcryptprimitives.dll"
# Windows has this C runtime itself. A bundle's own copy is found too late to replace Wine's.
cp "$folder/python/ucrtbase.dll" "$folder/prefix/drive_c/windows/system32/"
