# Each target sets up what it needs in .venv. Pass options with ARGS: make play ARGS="--name ann".

PYTHON ?= python3
JOBS ?= 2
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
# The tests start many processes, each of which would compile all the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help play join demo test test-slow check wheel-check pictures
.PHONY: windows-check bundle bundle-linux bundle-windows bundle-check
help:
	@echo "make play         play in a window"
	@echo "make join         show the start screen, to join a friend or host"
	@echo "make demo         let bots play over a poor link, with no display"
	@echo "make test         run the tests"
	@echo "make test-slow    run the long scenarios that those leave out"
	@echo "make check        run the linters and the type checker"
	@echo "make wheel-check  build the wheel, and try it outside the checkout"
	@echo "make pictures     play some scenes, and draw the manual's pictures again"
	@echo "make bundle       build the game into dist/, for Linux and Windows with no Python"
	@echo "make bundle-check   drive those two by keys and mouse"
	@echo "make windows-check  run the Windows wheels under Wine"

play join demo: .venv/.game-installed
	@$(BIN)/wingmirror $@ $(ARGS)

test: .venv/.dev-installed
	$(BIN)/pytest -n $(JOBS) -m "not slow" $(ARGS)

test-slow: .venv/.dev-installed
	$(BIN)/pytest -n $(JOBS) -m slow $(ARGS)

check: .venv/.dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict src $(filter-out examples/test_%,$(wildcard examples/*.py))
	$(BIN)/lint-imports

wheel-check: .venv/.dev-installed
	bash tests/packaging/wheel_check.sh $(BIN)/python

pictures: .venv/.dev-installed
	$(BIN)/python docs/pictures.py $(ARGS)

windows-check: build/wine/.installed .venv/.dev-installed
	PYTHONPATH=tests $(BIN)/python tests/windows/check.py $(ARGS)

PYINSTALLER = -m PyInstaller --noconfirm --log-level WARN --workpath build/bundle/$@ bundle/wingmirror.spec
bundle: bundle-linux bundle-windows

bundle-linux: .venv/.bundle-installed
	$(BIN)/python $(PYINSTALLER)

bundle-windows: build/wine/.installed
	wine/python $(PYINSTALLER)

bundle-check: .venv/.dev-installed
	bash .ci/install miniupnpd-nftables xvfb xdotool xclip iproute2 nftables
	PYTHONPATH=tests $(BIN)/python tests/packaging/bundle_check.py $(ARGS)

build/wine/.installed: pyproject.toml constraints.txt wine/setup.sh | $(BIN)/pip
	bash wine/setup.sh $(BIN)/python
	@touch $@

# pip comes last into a new environment, so a half-made one is made again.
$(BIN)/pip:
	@command -v $(PYTHON) >/dev/null && $(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15))' || { \
		echo "The game needs Python 3.11 to 3.14, which '$(PYTHON)' is not. Name one: make $(MAKECMDGOALS) PYTHON=python3.12" >&2; \
		exit 1; }
	@$(PYTHON) -m venv .venv || { \
		echo "Python could not make .venv. On Debian or Ubuntu, install python3-venv." >&2; \
		exit 1; }

.venv/.game-installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing the game into .venv..." >&2
	@$(INSTALL) -e '.[view,plots]' >&2
	@$(BIN)/wingmirror compile
	@touch $@

.venv/.bundle-installed: .venv/.game-installed
	@$(INSTALL) -e '.[view,bundle]' >&2
	@touch $@

.venv/.dev-installed: .venv/.game-installed
	@echo "Installing the test tools into .venv..." >&2
	@$(INSTALL) -e '.[view,dev]' >&2
	@touch $@
