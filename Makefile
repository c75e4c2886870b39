# Thin on purpose: the work is in the `byhand` command.
FOUND := $(shell for tool in micromamba mamba conda; do command -v $$tool >/dev/null && echo $$tool && break; done)
# Shell set-up may offer these only as functions, and name the program in a variable.
CONDA := $(or $(FOUND),$(MAMBA_EXE),$(CONDA_EXE))
NEEDED = $(or $(CONDA),$(error No micromamba, mamba or conda found. Get one at https://conda-forge.org/download/))
# conda, and mamba 1 which wraps it, hold output back unless told not to.
LIVE_OUTPUT = $(if $(findstring conda,$(shell "$(NEEDED)" --version)),--no-capture-output)
RUN = "$(NEEDED)" run $(LIVE_OUTPUT) -p ./.conda
READY := .conda/.ready
# A blank project, or the zip of a hand-in, has no live pages.
LIVE := $(if $(wildcard src/byhand/live/*.py),.conda/.live-tried)

.PHONY: report submission lab check test nbval

report: $(READY) $(LIVE)
	@$(RUN) byhand render

submission: $(READY)
	@$(RUN) byhand submit

# `python -m`, because conda's launcher scripts fail in a folder with a space.
lab: $(READY)
	@$(RUN) python -m jupyterlab $(wildcard notebooks/kmeans.ipynb) --ServerApp.root_dir=.

check: $(READY)
	@$(RUN) byhand check

test: nbval

# Reruns the listed chapters, and compares with their stored outputs.
nbval: $(READY)
	$(RUN) python -m pytest -q --nbval --nbval-current-env notebooks

# An environment that exists is updated, which keeps what the user added to it.
$(READY): environment.yml pyproject.toml
	CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true \
	  "$(NEEDED)" env $(if $(wildcard .conda/conda-meta),update,create) -p ./.conda -f environment.yml
	@# Quarto's packages leave their paths unquoted, which fails in a folder with a space.
	@for script in .conda/etc/conda/activate.d/quarto.sh .conda/etc/conda/activate.d/deno*.sh; do \
	  sed -E 's/^( *export [A-Z_]+)=(\/.*)$$/\1="\2"/' $$script > $@.tmp && mv $@.tmp $$script; done
	@touch $@

# Python for the live pages. Without it, the rest of the site still builds.
.conda/.live-tried: $(wildcard src/byhand/live/runtime/*.*) | $(READY)
	-$(RUN) python -m byhand.live
	@touch $@

# The package's own checks. A project from `byhand new` has none.
-include tests/checks.mk
