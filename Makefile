# Every target installs what it needs into .venv. Start with `make demo` or `make help`.

BIN := .venv/bin
PLAIN := .venv/.installed
DEV := .venv/.installed-dev
PEERS := .infra/peers/.installed
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode
MODEL_SIZE ?= 360m

.DEFAULT_GOAL := help
.NOTPARALLEL:
.PHONY: help demo test test-infra test-live model lint stubs baseline bench

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-11s %s\n", $$1, $$2 }' Makefile

demo: $(PLAIN) ## Run a sample team; needs no key, model or Docker
	@$(BIN)/cardmesh demo variety

test: $(DEV) ## Run the tests that need only Python
	$(BIN)/pytest -n 2 --dist loadfile --ignore=tests/infra --ignore=tests/robustness --ignore=tests/live

test-infra: $(DEV) ## Run the tests against real servers and a local model; needs micromamba
	$(BIN)/python -m scripts.install_components
	$(BIN)/pytest -n 2 --dist loadfile tests/infra tests/robustness

test-live: ## Run the shipped teams against the model in CARDMESH_MODEL
	@test -n "$$CARDMESH_MODEL" || { \
		echo "CARDMESH_MODEL is not set. Export it as PROVIDER:NAME," \
			"or run 'make model' for a local one." >&2; exit 1; }
	@$(MAKE) --silent $(DEV)
	$(BIN)/pytest tests/live

model: $(DEV) ## Serve the tests' local model (MODEL_SIZE=1.7b for a better one); needs micromamba
	@$(BIN)/python -m scripts.serve_model $(MODEL_SIZE)

bench: $(DEV) $(PEERS) ## Measure cardmesh beside its peers (ARGS='--only w'); needs micromamba
	@$(BIN)/python -m compileall -q cardmesh services benchmarks/peers
	@$(BIN)/python -m benchmarks.peers $(ARGS)

lint: $(DEV) ## Check style, types, import rules, contracts and stubs
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy cardmesh services
	scripts/check-imports
	$(BIN)/buf lint
	$(BIN)/buf breaking --against protos/baseline.binpb
	scripts/stubs --check

stubs: $(DEV) ## Generate cardmesh/v1 from protos/
	scripts/stubs

baseline: $(DEV) ## At a release, make protos/ the contracts that later changes must not break
	$(BIN)/buf build --exclude-source-info --output protos/baseline.binpb

$(BIN)/uv:
	@scripts/create-venv $(PYTHON)

$(PLAIN): pyproject.toml | $(BIN)/uv
	@echo "Installing cardmesh into .venv" >&2
	@$(INSTALL) --editable .
	@$(BIN)/python -m compileall -q cardmesh services
	@touch $@

$(DEV): pyproject.toml | $(BIN)/uv
	@echo "Installing cardmesh and its development tools into .venv" >&2
	@$(INSTALL) --editable '.[dev]'
	@$(BIN)/python -m compileall -q cardmesh services
	@touch $@ $(PLAIN)

$(PEERS): benchmarks/peers/requirements.txt | $(BIN)/uv
	@echo "Installing the benchmark's peers into $(@D)" >&2
	@$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(@D)
	@$(BIN)/uv pip sync --quiet --python $(@D)/bin/python --compile-bytecode $<
	@touch $@
