# Settings that the site and report.qmd share. Paths start from the project's folder.
lang: en-GB
toc-depth: 3
shortcodes: [style/shortcodes.lua]
filters:
  - { at: pre-ast, path: style/needs.lua }
  - { at: pre-ast, path: style/cover.lua }
  - { at: post-quarto, path: style/absent.lua }
  - { at: post-render, path: style/chapters.lua }
  - { at: post-render, path: style/page.lua }

format:
  html:
    # Quarto's own theme brings module scripts, which do not run from a disk.
    minimal: true
    template: style/page.html
    css: [style/report.css, style/math.css]
    toc: true
    html-math-method: mathml # MathJax would come from the web
