# make run [VIDEOS=folder] [QUERY="a red car"] [PORT=8000]    index, search, and serve the web page
# make test                                                   run the tests
# make lint                                                   check style, types and layers
PYTHON ?= python3
BIN := .venv/bin
QUERY ?= a person
export VIDEOS QUERY

.PHONY: run test lint

# A video that fails is reported, and the rest are still served.
run: .venv/installed
ifdef VIDEOS
	@$(BIN)/ssgdb ingest -- "$$VIDEOS" || true
	@printf '\n$$ ssgdb search "%s"\n' "$$QUERY"
	@$(BIN)/ssgdb search --top 10 -- "$$QUERY"
else
	@$(BIN)/ssgdb demo || true
endif
	@$(BIN)/ssgdb serve $(if $(PORT),--port $(PORT))

test: .venv/installed-test
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "ssgdb needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	@touch $@ .venv/installed
