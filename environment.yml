name: byhand
channels:
  - conda-forge
dependencies:
  - python >=3.12,<3.14
  - quarto >=1.9,<1.10
  - numpy >=2.2,<3
  - pandas >=3,<4
  - matplotlib-base >=3.10,<4
  - scikit-learn >=1.9,<1.10
  - numba >=0.68,<0.69 # the kernels use a private option
  - imageio >=2.37,<3
  - jupyter
  - ipywidgets >=8.1,<9
  # For the tests. Node.js fetches axe-core, and Python for the live pages.
  - nbval >=0.11,<0.12
  - pytest >=9,<10
  - hypothesis >=6,<7
  - ruff >=0.16,<0.17
  - mypy >=1.20,<2
  - actionlint >=1.7,<2
  - biome >=2.4,<3
  - nodejs
  - pip
  - pip:
      - -e .[test]
