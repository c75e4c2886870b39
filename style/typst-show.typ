// The look of the PDF. The fonts are those built into Typst, so every machine has them.
#let soft = rgb("#565d66")
#set document(title: [$report-title$])
#set page(margin: (x: 2.3cm, y: 2.3cm), numbering: "1")
#set text(font: "Libertinus Serif", size: 11pt, lang: "en", region: "GB")
#set par(justify: true, leading: 0.62em)
#set smartquote(enabled: false) // the cover comes out as typed
#set heading(numbering: "1.1")
#show heading.where(level: 3): set heading(numbering: none)
#show heading: set block(above: 1.6em, below: 0.9em)
#show heading.where(level: 1): it => { pagebreak(weak: true); text(size: 20pt, it) }
#show "means++": box
#show link: set text(fill: rgb("#005f95"))
#show raw: set text(font: "DejaVu Sans Mono")
#show figure.caption: set text(size: 9.5pt, fill: soft)
#show figure: set block(above: 1.4em, below: 1.4em)
#set image(width: 12cm)
#set table(stroke: (_, y) => (bottom: if y == 0 { 0.7pt } else { 0.3pt + luma(200) }))
#show table: set text(size: 9.5pt)
#show table: set par(justify: false)
#show table: it => if type(it.columns) == array and it.columns.len() > 6 {
  layout(room => {
    let width = measure(it).width
    if width <= room.width { it } else { scale(room.width / width * 100%, reflow: true, box(width: width, it)) }
  })
} else { block(breakable: it.children.len() > 60, it) }

// 88 columns, the longest line that the formatter allows, fit without wrapping.
#let Skylighting(sourcelines, ..options) = block(
  fill: rgb("#f6f7f8"), width: 100%, inset: 8pt, radius: 2pt,
  breakable: sourcelines.len() > 14,
  {
    show raw: set text(size: 7.8pt)
    set text(size: 7.8pt)
    set par(justify: false)
    sourcelines.join(linebreak())
  },
)

#let printout(printed) = block(
  above: 5pt, inset: (x: 8pt, y: 3pt), stroke: (left: 1.5pt + luma(210)),
  {
    show raw: set text(size: 7.8pt, fill: soft)
    set text(size: 7.8pt)
    set par(justify: false)
    raw(printed)
  },
)

#v(1cm)
#par(justify: false, text(size: 22pt, weight: "bold")[$report-title$])
$for(byline)$
#block(above: 0.8em, text(size: 12pt, fill: soft)[$byline$])
$endfor$
#v(0.6cm)
#text(size: 14pt, weight: "bold")[Contents]
#show outline.entry.where(level: 1): set text(weight: "bold")
#[#set text(size: 10pt); #outline(title: none, depth: 2)]
