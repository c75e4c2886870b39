# A blank project and a hand-in drop the lines for parts of byhand that they lack.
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
  - numba >=0.62,<0.69 # only for estimators/, whose kernels use a private option
  - imageio >=2.37,<3
  - jupyter
  - ipywidgets >=8.1,<9
  - nodejs # only for live/, to fetch Python for its pages
  - nbval >=0.11,<0.12
  - pytest >=9,<10
  - pip
  - pip:
      - -e .
