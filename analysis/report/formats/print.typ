// The look of the PDF. Quarto 1.6 has Typst 0.11, so anything newer needs a test of sys.version.
#show table: set text(size: 8pt, hyphenate: true)
#show table: set par(justify: false)
#set table(inset: (x: 3pt, y: 3pt))
#set table.cell(breakable: false)
#show table: it => block(width: 100%, align(left, block(stroke: (y: 0.7pt), it)))
#show ref: set text(fill: rgb("#1f4e79"), hyphenate: false)
#show figure.caption: set text(size: 9pt)
#show figure.caption: set align(left)
// A short table stays on one page.
#show figure.where(kind: "quarto-float-tbl"): set block(breakable: true)
#show figure.where(kind: "quarto-float-tbl"): it => context {
  let height = measure(block(width: 16.6cm, it)).height
  block(breakable: height > 8cm, width: 100%, above: 1.6em, it)
}
// A caption stays with its table.
#show figure.caption.where(position: top): it => {
  if sys.version >= version(0, 12) {
    block(sticky: true, width: 100%, it)
  } else {
    // Ask for the room of a few rows below the caption, and then give it back.
    block(breakable: false, width: 100%, inset: (bottom: 5em), it)
    v(-5em)
  }
}
