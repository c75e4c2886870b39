# Settings that the site and report.qmd share. Paths start from the project's folder.
lang: en-GB
toc-depth: 3
shortcodes: [style/filters/shortcodes.lua]
filters:
  - { at: pre-ast, path: style/filters/needs.lua }
  - { at: pre-ast, path: style/filters/cover.lua }
  - { at: post-quarto, path: style/filters/absent.lua }
  - { at: post-render, path: style/filters/chapters.lua }
  - { at: post-render, path: style/filters/search.lua }
  - { at: post-render, path: style/filters/page.lua }

format:
  html:
    # Quarto's own theme brings module scripts, which do not run from a disk.
    minimal: true
    template: style/templates/page.html
    css: [style/web/report.css, style/web/math.css, style/web/search.css]
    toc: true
    html-math-method: mathml # MathJax would come from the web
