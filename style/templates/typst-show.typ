// The look of the PDF. Pandoc fills in each name that stands between dollar signs.

// ---- The page and its text

#let soft = rgb("#565d66")
#let rule-colour = luma(200)

#set document(title: [$report-title$])
#set page(margin: (x: 2cm, top: 1.6cm, bottom: 1.8cm), numbering: "1")
// The fonts are those built into Typst, so every machine has them.
#set text(font: "Libertinus Serif", size: 10.5pt, lang: "en", region: "GB")
#show raw: set text(font: "DejaVu Sans Mono")
#set par(justify: true, leading: 0.62em, spacing: 1.05em)
#set smartquote(enabled: false) // Quotation marks come out as they were typed.
#show link: set text(fill: rgb("#005f95"))

#set heading(numbering: none) // A notebook's headings may have numbers of their own.
#show heading: set block(above: 1.4em, below: 0.8em)
#show heading.where(level: 1): set text(size: 19pt)
#show heading.where(level: 1): set block(above: 2em)

#show quote.where(block: true): quotation => block(
  inset: (x: 9pt, y: 3pt),
  stroke: (left: 2pt + rule-colour),
  quotation.body,
)

#show "means++": box // No line breaks inside k-means++.
// The fonts have no emoji, but they have a tick and a cross.
#show "✅": "✓"
#show "❌": "✗"
#show "\u{FE0F}": none // This invisible character asks for an emoji font.

// ---- Nothing runs off the page

// A long word may break after any letter, since a line may break between any two boxes.
#let long-word = regex("[^ \n]{41,}")
#show long-word: word => word.text.clusters().map(box).join()

// A wide formula shrinks. If it would shrink to under 70%, it wraps like one in the text.
#show math.equation.where(block: true): formula => layout(room => {
  let width = measure(formula).width
  if width <= room.width {
    align(center, formula)
  } else if room.width < 0.7 * width {
    align(center, math.equation(formula.body))
  } else {
    scale(room.width / width * 100%, reflow: true, box(width: width, formula))
  }
})

// Makes a block that stays on one page if it is no taller than `tallest`, and may break if it is.
#let kept-together(body, tallest: 0pt, ..style) = layout(room => {
  let height = measure(block(..style, body), width: room.width).height
  block(breakable: height > tallest, ..style, body)
})

// ---- Figures and tables

#set figure(numbering: none) // filters/document/places.lua numbers them.
#show figure: whole => block(width: 100%, above: 0.8em, below: 1em, whole)
#show figure.caption: set text(size: 9.5pt, fill: soft)

// Returns the rule under a cell, which is heavier under the headings.
#let rule-under(column, row) = {
  if row == 0 { (bottom: 0.7pt) } else { (bottom: 0.3pt + rule-colour) }
}
#set table(inset: (x: 6pt, y: 4pt), stroke: rule-under)
#show table: set text(size: 9.5pt)
#show table: set par(justify: false)
#show table: whole => kept-together(whole, tallest: 240pt)

// ---- Code and printouts

// At this size 88 columns fit, which is the longest line that the formatter allows.
#let code-size = 7.8pt
#let code-leading = 0.48em
#let column-width = 0.602 * code-size

// Returns the text of a line of code, which pandoc has split into coloured pieces.
#let source-of(piece) = {
  if piece.has("text") {
    piece.text
  } else if piece.has("child") {
    source-of(piece.child)
  } else if piece.has("children") {
    piece.children.map(source-of).sum(default: "")
  } else {
    ""
  }
}

// Sets one line of code. A long one wraps to just inside its own indent.
#let code-line(pieces) = {
  let source = source-of(pieces)
  let indent = source.len() - source.trim(" ", at: start).len()
  let hanging-indent = calc.min(indent + 2, 40) * column-width
  let body = if source.trim() == "" { box(height: 0.5pt) } else { pieces }
  // The rule for long words sees one coloured piece at a time, and so misses a chain of calls.
  if source.contains(long-word) {
    body = {
      show regex("\w{1,40}|[^ ]"): box
      pieces
    }
  }
  par(hanging-indent: hanging-indent, body)
}

// Sets a block of code. Pandoc calls the function by this name.
#let Skylighting(lines, ..unused) = {
  let listing = {
    set text(size: code-size)
    show raw: set text(size: code-size)
    set par(justify: false, leading: code-leading, spacing: code-leading)
    lines.map(code-line).join()
  }
  kept-together(listing, tallest: 120pt, fill: rgb("#f6f7f8"), width: 100%, inset: 6pt, radius: 2pt)
}

// Sets what a cell printed. filters/notebook/outputs.lua calls it.
#let printout(printed) = {
  let listing = {
    set text(size: code-size)
    show raw: set text(size: code-size, fill: soft)
    set par(justify: false)
    raw(printed)
  }
  let side-rule = (left: 1.5pt + luma(210))
  block(above: 5pt, kept-together(listing, tallest: 110pt, inset: (x: 8pt, y: 3pt), stroke: side-rule))
}

// ---- The cover

#par(justify: false, text(size: 22pt, weight: "bold")[$report-title$])
#v(0.2cm)
$for(byline)$
#block(above: 0.8em, par(justify: false, text(size: 11pt, fill: soft)[$byline$]))
$endfor$
#v(0.2cm)
#text(size: 12pt, weight: "bold")[Contents]
#[
  #set text(size: 10pt)
  #outline(title: none, depth: 1)
]
