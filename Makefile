PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --constraint constraints.txt
# Two test processes of one thread each finish sooner than one process of two.
ONE_THREAD := OMP_NUM_THREADS=1 MKL_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1

# These need neither torch nor a browser.
QUICK := tests/tables tests/text tests/metrics tests/formats tests/measurement tests/test_docs.py \
	tests/test_notices.py tests/test_architecture.py tests/test_without_torch.py tests/encoders/test_cache.py \
	$(addprefix tests/grading/test_,rules.py values.py policy.py estimate.py gaussian_process.py) \
	tests/schemes/test_scheme_parser.py tests/book/test_store.py tests/book/test_migration.py tests/api/test_grade.py

.PHONY: demo quick-test test lint stan install-check

demo: .venv/installed
	$(BIN)/markbook example demo
	$(BIN)/markbook grade demo/answers.csv --questions demo/questions.csv -o demo/marked.xlsx --report demo/marking.html
	$(BIN)/markbook feedback demo/marked.xlsx -o demo/feedback.html
	$(BIN)/markbook analyze demo/marked.xlsx -o demo/measured.csv --report demo/questions.html
	$(BIN)/markbook predict demo/question_bank.csv -o demo/predicted.csv --report demo/difficulty.html

quick-test: .venv/installed-dev
	$(ONE_THREAD) $(BIN)/pytest --numprocesses 2 --dist loadfile $(QUICK)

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

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(PIP) --editable .
	touch $@

# torch goes first and by exact version, so that a CPU build is taken where pip is offered one.
.venv/installed-torch: .venv/installed
	$(PIP) "$$(grep '^torch==' constraints.txt)"
	touch $@

.venv/installed-dev: .venv/installed-torch
	$(PIP) --editable '.[dev,stan]'
	touch $@

.venv/installed-stan: .venv/installed-torch
	$(PIP) --editable '.[stan]'
	if command -v micromamba >/dev/null; then scripts/parsers.sh .venv/parsers; else $(BIN)/markbook install-parsers; fi
	touch $@
