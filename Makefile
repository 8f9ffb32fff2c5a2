PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --constraint constraints.txt
# Two test processes of one thread each finish sooner than one process of two.
ONE_THREAD := OMP_NUM_THREADS=1 MKL_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1

.PHONY: demo test lint stan install-check

demo: .venv/installed
	$(BIN)/markbook example demo
	$(BIN)/markbook grade demo/answers.csv --questions demo/questions.csv -o demo/marked.xlsx --report demo/marking.html
	$(BIN)/markbook feedback demo/marked.xlsx -o demo/feedback.html
	$(BIN)/markbook analyze demo/marked.xlsx -o demo/measured.csv --report demo/questions.html
	$(BIN)/markbook predict demo/question_bank.csv -o demo/predicted.csv --report demo/difficulty.html

# Without the parsers, the tests that need them are skipped, with a reason. In CI they fail.
test: .venv/installed-dev
	-$(MAKE) --no-print-directory stan
	$(ONE_THREAD) $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python scripts/app_types.py
	npx --yes --package typescript@5.9.3 tsc --project .

stan: .venv/installed-stan

install-check: .venv/installed-dev
	scripts/check_install.sh

# torch goes first and by exact version, so that a CPU build is taken where pip is offered one.
.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(PIP) "$$(grep '^torch==' constraints.txt)"
	$(PIP) --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(PIP) --editable '.[dev,stan]'
	touch $@

.venv/installed-stan: .venv/installed
	$(PIP) --editable '.[stan]'
	if command -v micromamba >/dev/null; then scripts/parsers.sh .venv/parsers; else $(BIN)/markbook install-parsers; fi
	touch $@
