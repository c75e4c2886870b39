// The look of the PDF. The fonts are those built into Typst, so every machine has them.
#let soft = rgb("#565d66")
#set document(title: [$report-title$])
#set page(margin: (x: 2cm, top: 1.6cm, bottom: 1.8cm), numbering: "1")
#set text(font: "Libertinus Serif", size: 10.5pt, lang: "en", region: "GB")
#set par(justify: true, leading: 0.62em)
#set smartquote(enabled: false) // the cover comes out as typed
#set heading(numbering: none) // a notebook's headings may have numbers of their own
#show heading: set block(above: 1.4em, below: 0.8em)
#show heading.where(level: 1): set text(size: 19pt)
#show "means++": box
#show "✅": "✓"
#show "❌": "✗"
#show "\u{FE0F}": none // asks for an emoji font
#show link: set text(fill: rgb("#005f95"))
#show raw: set text(font: "DejaVu Sans Mono")
#show figure.caption: set text(size: 9.5pt, fill: soft)
#show figure: it => block(width: 100%, above: 1.1em, below: 1.1em, it)
#set figure(numbering: none) // style/filters/chapters.lua numbers them
#set table(inset: (x: 6pt, y: 4pt), stroke: (_, y) => (bottom: if y == 0 { 0.7pt } else { 0.3pt + luma(200) }))
#show table: set text(size: 9.5pt)
#show table: set par(justify: false)
#show table: it => block(breakable: it.children.len() > 60 or repr(it).len() > 6000, it)
#show quote.where(block: true): it => block(inset: (x: 9pt, y: 3pt), stroke: (left: 2pt + luma(200)), it.body)

// Nothing may run off the page: a long word breaks anywhere, and a long formula shrinks or wraps.
#show regex("\S{41,}"): it => it.text.clusters().map(box).join()
#show math.equation.where(block: true): it => layout(room => {
  let width = measure(it).width
  if width <= room.width { align(center, it) }
  else if 0.7 * width > room.width { align(center, math.equation(it.body)) }
  else { scale(room.width / width * 100%, reflow: true, box(width: width, it)) }
})

// 88 columns, the longest line that the formatter allows, fit without wrapping.
#let Skylighting(sourcelines, ..options) = block(
  fill: rgb("#f6f7f8"), width: 100%, inset: 6pt, radius: 2pt,
  breakable: sourcelines.len() > 22,
  {
    show raw: set text(size: 7.8pt)
    set text(size: 7.8pt)
    set par(justify: false, leading: 0.48em)
    sourcelines.join(linebreak())
  },
)

#let printout(printed) = block(
  breakable: printed.split("\n").len() > 10,
  above: 5pt, inset: (x: 8pt, y: 3pt), stroke: (left: 1.5pt + luma(210)),
  {
    show raw: set text(size: 7.8pt, fill: soft)
    set text(size: 7.8pt)
    set par(justify: false)
    raw(printed)
  },
)

#par(justify: false, text(size: 22pt, weight: "bold")[$report-title$])
#v(0.2cm)
$for(byline)$
#block(above: 0.8em, par(justify: false, text(size: 11pt, fill: soft)[$byline$]))
$endfor$
#v(0.2cm)
#text(size: 12pt, weight: "bold")[Contents]
#[#set text(size: 10pt); #outline(title: none, depth: 1)]
