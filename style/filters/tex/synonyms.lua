-- Commands that JupyterLab knows and pandoc does not, defined by ones that pandoc knows.
-- Those that only adjust a size or a gap are defined as nothing.
return [[
\def\hbox{\mbox} \def\textnormal{\text} \def\textup{\text} \def\emph{\textit}
\def\Bbb{\mathbb} \def\mathbbm{\mathbb} \def\bold{\mathbf} \def\frak{\mathfrak}
\def\mathnormal#1{{#1}} \def\fbox#1{\boxed{\text{#1}}}
\def\cfrac{\dfrac} \def\dbinom{\binom} \def\tbinom{\binom}
\def\cr{\\} \def\newline{\\}
\def\matrix#1{\begin{matrix}#1\end{matrix}}
\def\pmatrix#1{\begin{pmatrix}#1\end{pmatrix}}
\def\cases#1{\begin{cases}#1\end{cases}}
\def\eqalign#1{\begin{aligned}#1\end{aligned}}
\def\displaylines#1{\begin{gathered}#1\end{gathered}}
\newenvironment{dcases}{\begin{cases}}{\end{cases}}
\def\LaTeX{\text{LaTeX}} \def\TeX{\text{TeX}}

\def\tag#1{\qquad\text{(#1)}} \def\tagstar#1{\qquad\text{#1}}
\def\label#1{} \def\nonumber{} \def\notag{} \def\require#1{}
\def\color#1{} \def\textcolor#1{} \def\colorbox#1{\text}

\def\>{\:} \def\enspace{\;} \def\thinspace{\,} \def\space{\ } \def\hfill{\quad}
\def\hphantom{\phantom} \def\vphantom#1{} \def\mathstrut{} \def\strut{}
\def\smash#1{{#1}} \def\mathclap#1{{#1}} \def\mathllap#1{{#1}} \def\mathrlap#1{{#1}}
\def\tiny{} \def\scriptsize{} \def\footnotesize{} \def\small{} \def\normalsize{}
\def\large{} \def\Large{} \def\LARGE{} \def\huge{} \def\Huge{}
]]
