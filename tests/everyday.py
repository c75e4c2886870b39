"""A notebook of all that students ordinarily type."""

import base64
import io

from nbformat import v4
from PIL import Image

TEXT = [
    "# 1 My homework\n\n## 1.1 Tiles\nSteps to take:\n- first item\n- second item\n"
    "  1. nested item\n\nThen:\n1. one\n2. two\n"
    "### Tight heading\n- [x] done\n- [ ] to do",
    r"""Aligned:
\begin{align}
alpha &= \sum_{i=1}^{n} x_i^2 \\
      &= 4711 \tag{1}
\end{align}
and \begin{equation*} e = 4712 \label{eq:e} \end{equation*}

$$
f(x) = \begin{cases} 4713 & \text{if } x > 0 \\ 0 & \text{otherwise} \end{cases}
- \begin{pmatrix} 1 & 2 \\ 3 & 4 \end{pmatrix}
$$

Spaced $ a_1 * b_1 + a_2 * b_2 < 4714 $, and $$x = 1 \\ y = 4715$$
$\newcommand{\R}{\mathbb{R}} \DeclareMathOperator*{\argmin}{arg\,min}$
$$\hat{y} = \argmin_{c \in \R^d} \lVert \mathbf{x} - \boldsymbol{\mu}_c \rVert^2
+ \boxed{4716} + {\bf v} + \|x\|_2^2 + \begin{array}{cc} 1 & 2 \end{array}
+ \underbrace{a}_{b} + \overline{x} + \frac{\partial J}{\partial w}$$""",
    r"$$\begin{vmatrix}a&b\\c&d\end{vmatrix} + \begin{Vmatrix}a\\c\end{Vmatrix}"
    r" + \left\|\frac{x}{n}\right\|^2 + ||x||^2_2 + |x| + \sqrt{} + \frac{}{}$$"
    r" $\Bigg[y\Bigg]$ <span style='background-color:rgb(255,255,0)'>lit</span>"
    "\n\n<h3 style='color:darkorange'>Orange $|a|$</h3>\n\n"
    "$$" + " + ".join(f"x_{{{i}}}" for i in range(40)) + " = 4717$$",
    "It costs $5 or $10, mail @ann or ann@example.org, "
    "pass --k 3, 2^10^ and H~2~O.\n"
    "[note]{.x} and #hash_tag, C:\\temp, `$a$` and `b$`, "
    "**bold**, ~~struck~~, x < y & z.\n\n"
    "---\ntitle: not front matter\n---\n\n::: not a div\n\n"
    "{{< meta lang >}} in text\n\n"
    "```{python}\nnot_run = '$1 {{< meta lang >}} $'\n```\n\n> quoted line\n\n***",
    "Results:\n| Model | Score |\n|---|--:|\n| $|x|$ | 0.91 |\n| a \\| b | 0.92 |",
    '<b>Bold tag</b><br>H<sub>2</sub>O <font color="red">red words</font> '
    '<span style="color:blue">blue words</span> <u>under</u> <mark>marked</mark>\n\n'
    "<center>centred words</center>\n\n"
    '<div class="alert alert-info">\n<b>Note:</b> boxed words $y^2$\n</div>\n\n'
    "<table><tr><th>Raw</th><th>Table</th></tr><tr><td>left</td><td>right</td></tr></table>"
    "\n\n<details><summary>Hint</summary>folded words</details>\n\n<!-- a comment -->\n"
    "<h3>Tag heading</h3>\n\n<div>never closed",
    r"Escaped \\$5 and \\$10 ✅ ❌ ⚠️"
    "\n\n> My conclusion, as in [my notes](gone.ipynb).\n\n"
    '<p style="color:red" align="center">red paragraph</p>\n'
    "<table><tr><th colspan=2>Both</th></tr><tr><td>a</td><td>b</td></tr></table>\n\n"
    "[Back](#1.1-Tiles), [nowhere](#gone), https://example.org/" + "long" * 40,
    '![A photo](../file/my%20photo.png "Title") ![Beside][b]\n\n[b]: beside.png\n\n'
    '<center><img src="../data/tag.png" style="width:20%" alt="A tag"></center>\n\n'
    "![Pasted](attachment:pasted.png)",
]
UNSHOWABLE = [
    r"$\nosuchcommand{4718}$",
    "![Remote](https://example.org/remote.png)",
    "![Lost](lost.png)",
    '<video src="film.mp4"></video>',
    "```mermaid\ngraph LR; A-->B\n```",
    "漢字",
    r"$\color{red}{z}$",
]
CODE = [
    "import matplotlib.pyplot as plt\nimport pandas as pd\n"
    "from IPython.display import HTML, SVG, Latex, Markdown",
    'print("{{< meta lang >}} printed")\nprint("\\x1b[31mcoloured\\x1b[0m")\n'
    'print("10%\\r100%")\nprint("```\\n:::")\nprint("9" * 300 + "END")',
    "pd.DataFrame([[1.234567] * 29 + [9.876543]]).add_prefix('question_number_')"
    ".pipe(lambda frame: HTML(frame.to_html()))",
    'towns = pd.DataFrame({"town": ["Zennor", "Looe"], "size": [12345, 6]})\ntowns',
    'towns.groupby("town").agg(["min", "max"])',
    "towns.style.highlight_max()",
    'pd.DataFrame({"row": range(1000, 1060)})',
    "plt.figure(figsize=(15, 3))\nplt.plot([1, 2])\nplt.show()",
    'display(Latex(r"\\begin{align} q &= 4719 \\end{align}"))\n'
    'Markdown("**said** $z^2$")',
    'SVG(\'<svg xmlns="http://www.w3.org/2000/svg" width="40" height="40">\'\n'
    '    \'<circle r="9" cx="20" cy="20"/></svg>\')',
    "from sklearn.cluster import KMeans\nKMeans(17)",
    "%%time\nlong_line = [" + ", ".join(map(str, range(60))) + ", 4720]",
    'import warnings\nwarnings.warn("mind the " + "gap")',
    "",
]
PICTURES = {"file/my photo.png": 20, "notebooks/beside.png": 21, "data/tag.png": 22}


def picture(size):
    stream = io.BytesIO()
    Image.new("RGB", (size, size), "red").save(stream, "png")
    return stream.getvalue()


def cells():
    text = [v4.new_markdown_cell(source) for source in TEXT]
    pasted = base64.b64encode(picture(23)).decode()
    text[-1].attachments = {"pasted.png": {"image/png": pasted}}
    code = [v4.new_code_cell(source) for source in CODE]
    return [*text, *code, v4.new_raw_cell("raw words")]


def unshowable_cells():
    slider = "import ipywidgets\nipywidgets.IntSlider()"
    return [*map(v4.new_markdown_cell, UNSHOWABLE), v4.new_code_cell(slider)]
