# Each target does its own set-up. It needs Python 3.11 or later, and nothing else.
PYTHON ?= python3
NEWEST ?= 3.14
WORKERS ?= 4
UV := .tools/bin/uv
BIN := .venv/bin

.PHONY: demo install services test test-newest lint docs wheel bench crash cluster drill checklist live

demo: install
	$(BIN)/reach demo

install: .venv/.installed

# The servers and programs in .ci/services. Without them, `make test` skips the tests that need them, and names those.
services:
	sh .ci/services

# In random order: ARGS=--randomly-seed=N repeats a run's. The keeper fails a run that leaves a process behind.
# Bytecode is written even where Python is told not to, or each worker and each child process would compile anew.
# More workers than cores, since many tests wait for a server.
test: install .tools/bin/schemathesis
	$(BIN)/python -m compileall -q src
	PYTHONDONTWRITEBYTECODE= OPENBLAS_NUM_THREADS=1 exec $(BIN)/python -m drills.servers.keeper \
		$(BIN)/pytest --numprocesses $(WORKERS) --dist loadfile --no-loadscope-reorder $(ARGS)

# The core tests, with no extras, on the newest Python for which the dependencies have wheels.
test-newest: $(UV)
	UV=$(abspath $(UV)) NEWEST=$(NEWEST) sh .ci/newest $(ARGS)

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Checks every link and anchor, and builds the manual's site in build/manual/site.
docs: install
	$(UV) sync --locked --all-extras --inexact --group docs
	$(BIN)/python -m manual

# Builds the wheel, installs it outside the checkout and runs the demo from there.
wheel: $(UV)
	UV=$(abspath $(UV)) PYTHON=$(PYTHON) sh .ci/wheel

bench: install
	$(UV) sync --locked --all-extras --inexact --compile-bytecode --group bench
	$(BIN)/python -m benchmarks $(ONLY)

# Kills real processes in 200 runs. ARGS=--without-intents shows that it can fail.
crash: install
	$(BIN)/python -m drills.crash $(ARGS)

# Runs the example shop on two servers, with PostgreSQL, Redis, RabbitMQ and Consul, until Ctrl-C.
cluster: install
	exec $(BIN)/python -m drills.cluster

# Puts 2,000 requests to three servers and three nodes, while it kills and restarts things. ARGS=--help has more.
drill: install
	exec $(BIN)/python -m drills.fire $(ARGS)

# Puts twelve faults and loads to real processes. ARGS=--without-guards shows that each row can fail.
checklist: install
	exec $(BIN)/python -m drills.checklist $(ARGS)

# Puts 38 requests to the example shop, with the real model that REACH_LLM_* name.
live: install
	$(BIN)/python -m drills.live $(ARGS)

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/python -m pip install --quiet 'uv>=0.13,<0.14'

# Apart from .venv, since it needs another jsonschema-rs than ours.
.tools/bin/schemathesis: | $(UV)
	$(UV) pip install --quiet --compile-bytecode --python .tools/bin/python 'schemathesis==4.32.5'

.venv/.installed: $(UV) pyproject.toml uv.lock
	$(UV) sync --locked --all-extras --inexact --compile-bytecode --python $(PYTHON)
	touch $@
