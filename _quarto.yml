# The one list of pages, in order. Delete a line to drop a chapter from everything.
# A `site-only` page stays out of the hand-in: delete that key to hand it in too.
# A line with no `group` joins the one above. The title and author are in cover.txt.
chapter-menu:
  - { text: Findings, page: index, group: The assignment }
  - { text: K-Means, page: notebooks/kmeans, group: The assignment }
  - { text: Choosing k, page: notebooks/choosing_k, group: The assignment }
  - { text: KNN, page: notebooks/knn, group: The assignment }
  - { text: Real data, page: notebooks/iris, group: The assignment }
  - { text: K-Means fails, page: notebooks/kmeans_failures, group: Going further, site-only: true }
  - { text: Gap, page: notebooks/gap, group: Going further, site-only: true }
  - { text: Proof, page: notebooks/proof, group: Going further, site-only: true }
  - { text: Peeking, page: notebooks/peeking, group: Going further, site-only: true }
  - { text: KNN fails, page: notebooks/failures, group: Going further, site-only: true }
  - { text: Pictures, page: notebooks/pictures, group: Going further, site-only: true }
  - { text: Variations, page: notebooks/variations, group: Going further, site-only: true }
  - { text: Speed, page: notebooks/speed, group: Going further, site-only: true }
  - { text: Live, page: live, group: Try it, site-only: true }
  - { text: Practice, page: practice, group: Try it, site-only: true }

# Files for the hand-in that no cell opens by itself, such as notebooks/train.py.
# Give each a line that starts with a dash. They do not go on the site.
hand-in:

project:
  type: website
  # The files that the site publishes, whole. No other table, and no column of one, goes there.
  resources:
    - data/penguins.csv
    - data/iris.csv
    - benchmarks/results.json
    - style/math.woff2
    - style/math-font-licence.txt
  # For plain `quarto render`, which empties its folder. `byhand render` builds _site/.
  output-dir: _preview
  render: ["*.qmd", "!report.qmd", notebooks/*.ipynb, "!notebooks/playground.ipynb", "!notebooks/practice.ipynb"]

website:
  search: false

metadata-files: [style/common.yml]
