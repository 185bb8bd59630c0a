#!/usr/bin/env bash
# Builds the sdist and from it the wheel, and uses the wheel as an outside project would.
# The argument is a Python that has `build` and pip.
set -euo pipefail
python=$("$1" -c 'import sys; print(sys.executable)')
checkout=$(cd "$(dirname "$0")/../.." && pwd)
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
cd "$outside"
unset PYTHONPATH DISPLAY
export WINGMIRROR_HOME=$outside/home

"$python" -m build --outdir dist "$checkout" >build.log 2>&1 || { cat build.log >&2; exit 1; }
tar -xzf dist/*.tar.gz --strip-components=1 -C dist
for part in CHANGELOG.md docs examples tests; do
    [[ -e dist/$part ]] || { echo "The sdist lacks $part." >&2; exit 1; }
done

"$python" -m venv --without-pip venv
wheel=(dist/*.whl)
"$python" -m pip --python venv/bin/python install --quiet --disable-pip-version-check \
    --no-compile -c "$checkout/constraints.txt" "${wheel[0]}[examples]" pytest
PATH=$outside/venv/bin:$PATH
# Every file of the package must have been installed, py.typed and the shaders among them.
diff -rq -x __pycache__ "$checkout/src/wingmirror" venv/lib/python*/site-packages/wingmirror
python -c 'import importlib.util as u; assert not u.find_spec("panda3d"), "Panda3D came along"'

cp -r dist/examples game
cd game
wingmirror demo --seconds 1 --bots 2 --json
wingmirror demo --seconds 1 --bots 2 --json --game football:GAME
SDL_VIDEODRIVER=dummy python crates.py --seconds 2
pytest -q test_football_lag.py
wingmirror new fresh
(cd fresh && pytest -q test_lag.py)
echo "The wheel works, after $SECONDS s."
