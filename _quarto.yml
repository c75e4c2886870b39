# The one list of pages, in order. Delete a line to drop a chapter from everything.
# A `site-only` chapter stays out of the hand-in. The title and author are in cover.txt.
chapter-menu:
  - { text: Findings, page: index }
  - { text: K-Means, page: notebooks/kmeans }
  - { text: Choosing k, page: notebooks/choosing_k }
  - { text: Proof, page: notebooks/proof, site-only: true }
  - { text: KNN, page: notebooks/knn }
  - { text: Real data, page: notebooks/iris }
  - { text: Failures, page: notebooks/failures, site-only: true }
  - { text: Speed, page: notebooks/speed, site-only: true }
  - { text: Live, page: live }
  - { text: Practice, page: practice }

project:
  type: website
  # Files to publish whole, such as data/survey.csv. The downloads carry them too.
  resources: [style/math.woff2, style/math-font-licence.txt]
  # For plain `quarto render`, which empties its folder. `byhand render` builds _site/.
  output-dir: _preview
  render: ["*.qmd", "!report.qmd", notebooks/*.ipynb, "!notebooks/playground.ipynb", "!notebooks/practice.ipynb"]

website:
  search: false

metadata-files: [style/common.yml]
