# Thin on purpose: the work is in the `byhand` command.
FOUND := $(shell for tool in micromamba mamba conda; do command -v $$tool >/dev/null && echo $$tool && break; done)
# Shell set-up may offer these only as functions, and name the program in a variable.
CONDA := $(or $(FOUND),$(MAMBA_EXE),$(CONDA_EXE))
NEEDED = $(or $(CONDA),$(error No micromamba, mamba or conda found. Get one at https://conda-forge.org/download/))
# conda, and mamba 1 which wraps it, hold output back unless told not to.
LIVE_OUTPUT = $(if $(findstring conda,$(shell "$(NEEDED)" --version)),--no-capture-output)
RUN = "$(NEEDED)" run $(LIVE_OUTPUT) -p ./.conda
READY := .conda/.ready
AXE := .conda/axe/node_modules/axe-core/axe.min.js
LIVE := .conda/.live-tried
BARE := .conda/bare/.ready

.PHONY: report submission lab test bench

report: $(READY) $(LIVE)
	@$(RUN) byhand render

submission: $(READY) $(LIVE)
	@$(RUN) byhand submit

# `python -m`, because conda's launcher scripts fail in a folder with a space.
lab: $(READY)
	@$(RUN) python -m jupyterlab notebooks/kmeans.ipynb --ServerApp.root_dir=.

test: $(READY) $(LIVE) $(AXE) $(BARE)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) python -m mypy
	$(RUN) biome ci --config-path style/live/lint.json style/live src/byhand/live/runtime
	$(RUN) biome lint --config-path style/live/lint.json style/page.js style/player.js
	$(RUN) actionlint .github/workflows/report.yml
	$(RUN) python -m pytest --nbval --nbval-current-env notebooks \
	  --ignore notebooks/playground.ipynb --ignore notebooks/practice.ipynb
	$(RUN) python -m pytest

# The OPENBLAS variables, where a machine sets them, would slow scikit-learn unfairly.
bench: $(READY)
	-$(RUN) python -m pip install --quiet -e ".[bench]"
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE OMP_NUM_THREADS=2 OPENBLAS_NUM_THREADS=2 \
	  NUMBA_NUM_THREADS=2 $(RUN) python benchmarks/run.py

# An environment that exists is updated, which keeps what the user added to it.
$(READY): environment.yml pyproject.toml
	CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true \
	  "$(NEEDED)" env $(if $(wildcard .conda/conda-meta),update,create) -p ./.conda -f environment.yml
	@# Quarto's packages leave their paths unquoted, which fails in a folder with a space.
	@for script in .conda/etc/conda/activate.d/quarto.sh .conda/etc/conda/activate.d/deno*.sh; do \
	  sed -E 's/^( *export [A-Z_]+)=(\/.*)$$/\1="\2"/' $$script > $@.tmp && mv $@.tmp $$script; done
	@touch $@

# Python for the live pages. Without it, the rest of the site still builds.
$(LIVE): $(wildcard src/byhand/live/runtime/*.*) | $(READY)
	-$(RUN) python -m byhand.live
	@touch $@

$(AXE): | $(READY)
	$(RUN) npm install --no-audit --no-fund --prefix .conda/axe axe-core@4

# Where the tests run the notebooks that must do without byhand.
$(BARE): | $(READY)
	$(RUN) python -m venv --clear .conda/bare
	$(RUN) python -m pip --python .conda/bare install --quiet \
	  numpy pandas matplotlib scikit-learn imageio ipykernel
	@touch $@
