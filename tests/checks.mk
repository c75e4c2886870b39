# What only the package's developers need. The Makefile includes it.
TOOLS := .conda/.tools
AXE := .conda/axe/node_modules/axe-core/axe.min.js
BARE := .conda/bare/.ready

.PHONY: lint package static suite quick bench

test: package

package: $(TOOLS) $(LIVE) $(AXE) $(BARE)
	@$(MAKE) --no-print-directory --jobs=2 static suite

# The notebooks' style is left to `make lint`, so that a student's edits fail no test.
static: $(TOOLS)
	$(RUN) ruff check --extend-exclude notebooks .
	$(RUN) ruff format --check --exclude notebooks .
	$(RUN) python -m mypy
	$(RUN) biome ci --config-path tests/lint.json src/byhand/live style/web
	$(RUN) actionlint .github/workflows/report.yml .github/workflows/package.yml

suite: $(TOOLS) $(AXE) $(BARE)
	$(RUN) python -m pytest -n logical --dist loadfile --no-loadscope-reorder

lint: $(TOOLS)
	$(RUN) ruff check notebooks
	$(RUN) ruff format --check notebooks

quick: $(TOOLS)
	$(RUN) python -m pytest -q -n logical --dist loadfile -m "not slow"

# The OPENBLAS variables, where a machine sets them, would slow scikit-learn unfairly.
# `make bench BLAS=SkylakeX` names a kernel on purpose.
bench: $(READY)
	-$(RUN) python -m pip install --quiet -e ".[bench]"
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE OMP_NUM_THREADS=2 OPENBLAS_NUM_THREADS=2 \
	  NUMBA_NUM_THREADS=2 $(if $(BLAS),OPENBLAS_CORETYPE=$(BLAS)) $(RUN) python benchmarks/run.py

$(TOOLS): $(READY) tests/checks.mk
	"$(NEEDED)" install --yes -p ./.conda --override-channels -c conda-forge \
	  "ruff>=0.16,<0.17" "mypy>=1.20,<2" "actionlint>=1.7,<2" "biome>=2.4,<3"
	$(RUN) python -m pip install --quiet -e ".[test]"
	@touch $@

$(AXE): | $(READY)
	$(RUN) npm install --no-audit --no-fund --prefix .conda/axe axe-core@4

# Where the tests run the notebooks that must do without byhand.
$(BARE): | $(READY)
	$(RUN) python -m venv --clear .conda/bare
	$(RUN) python -m pip --python .conda/bare install --quiet \
	  numpy pandas matplotlib scikit-learn imageio ipykernel beautifulsoup4
	@touch $@
