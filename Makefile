PYTHON ?= python3
BIN := .venv/bin

.PHONY: all demo test test-gensim lint clean

all: word2vec wordvane

word2vec wordvane: | .venv/base
	ln -sf $(BIN)/$@ $@

demo: all .venv/test
	mkdir -p build
	$(BIN)/python examples/peoples_daily.py build/daily.seg
	./word2vec -train build/daily.seg -output build/daily.vec -cbow 0 -size 200 -hs 1 -negative 0
	./wordvane similar build/daily.vec 北京
	./wordvane similar build/daily.vec 足球
	./wordvane similar build/daily.vec 银行

test: all .venv/test
	$(BIN)/python -m pytest

test-gensim: all .venv/test
	$(BIN)/python -m pytest -q tests/gensim_suite.py

lint: .venv/lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

clean:
	rm -rf .venv build word2vec wordvane

# Each of these empty files records one install.
.venv/base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -e .
	touch $@

.venv/test .venv/lint .venv/bench: .venv/base
	$(BIN)/python -m pip install --quiet -e ".[$(@F)]"
	touch $@
