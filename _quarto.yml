# The title, author, course and date are in cover.txt.
project:
  type: website
  output-dir: _site
  resources: [style/math.woff2, style/math-font-licence.txt]
  render:
    - index.qmd
    - notebooks/*.ipynb
    - "!notebooks/playground.ipynb"

website:
  search: false

chapter-menu:
  - { text: Findings, page: index }
  - { text: K-Means, page: notebooks/kmeans }
  - { text: Choosing k, page: notebooks/choosing_k }
  - { text: KNN, page: notebooks/knn }
  - { text: Iris, page: notebooks/iris }
  - { text: Speed, page: notebooks/speed }

metadata-files: [style/common.yml]
