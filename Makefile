PYTHON ?= python3
# Where `make demo` links the command. Set it empty for no link.
BINDIR ?= $(if $(filter 0,$(shell id -u)),/usr/local/bin,$(HOME)/.local/bin)

BIN := $(CURDIR)/.venv/bin
PIP := "$(BIN)/pip" install --quiet --disable-pip-version-check --no-compile

.PHONY: demo test lint docs

demo: .venv/installed
	"$(BIN)/strive-sql" demo
	@[ -z "$(BINDIR)" ] || [ -e "$(BINDIR)/strive-sql" ] || { mkdir -p "$(BINDIR)" \
	    && ln -sf "$(BIN)/strive-sql" "$(BINDIR)/" && echo "Linked $(BINDIR)/strive-sql."; }
	@[ "$$(command -v strive-sql)" -ef "$(BIN)/strive-sql" ] \
	    || echo "To put strive-sql on your PATH, run: . .venv/bin/activate"

test: lint
	"$(BIN)/pytest"

# PS002 is CREATE OR REPLACE in public. An extension cannot replace a function that it does not own.
lint: .venv/installed-dev
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/python" -m strive_sql.server.extension > .venv/strive.sql
	"$(BIN)/pgspot" --ignore-lang plpython3u --ignore PS002 .venv/strive.sql

docs: .venv/installed
	"$(BIN)/python" -m strive_sql.reference > .venv/reference.md
	mv .venv/reference.md docs/reference.md

.venv/bin/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | .venv/bin/pip
	$(PIP) --editable .
	@touch $@

.venv/installed-dev: pyproject.toml | .venv/bin/pip
	$(PIP) --editable '.[dev]'
	@touch $@ .venv/installed
