-- Adapts the blocks of a cell to the PDF, and warns of what paper cannot show.
local colours = require("paper.colours")
local fonts = require("paper.fonts")
local formulas = require("paper.formulas")
local tables = require("paper.tables")
local typst = require("paper.typst")

local paper = {}

local SCREEN_ONLY_TAGS = pandoc.List({
  "audio",
  "canvas",
  "embed",
  "iframe",
  "input",
  "meter",
  "object",
  "progress",
  "select",
  "textarea",
  "video",
})

-- Warns if a cell has letters that the PDF's own fonts lack.
local function check_fonts(blocks, cell)
  local texts = pandoc.List({ pandoc.utils.stringify(blocks) })
  local function collect(block)
    texts:insert(block.text)
  end

  blocks:walk({ CodeBlock = collect, RawBlock = collect }) -- `stringify` skips these.
  local letters = fonts.missing_letters(table.concat(texts))
  if letters then
    cell.warn("check the PDF: " .. letters .. " may need a font on your system.")
  end
end

-- Keeps the two hyphens of --option, which Typst would set as a dash.
local function keep_hyphens(word)
  if word.text:find("--", 1, true) then
    return pandoc.RawInline("typst", "#" .. typst.string(word.text) .. ";")
  end
end

-- Returns "center" or "right" if an element's HTML aligns it so, and otherwise nil.
local function alignment_of(element)
  local style = element.attributes.style or ""
  local side = style:match("align: *(%a+)") or element.attributes.align
  if side == "center" or side == "right" then
    return side
  elseif element.classes:includes("centred") then
    return "center"
  end
end

-- Carries the colours and the alignment of a span, a div or a heading over to Typst.
local function apply_style(element)
  local background = colours.background(element)
  local alignment = alignment_of(element)
  local colour = colours.text(element)
  if not (background or alignment or colour) then
    return nil
  end
  if background and element.t == "Span" then
    element.content = typst.wrap_content("#highlight(fill: " .. background .. ")", element)
  end
  if alignment and element.t ~= "Header" then
    element.content = typst.wrap_content("#align(" .. alignment .. ")", element)
  end
  if colour then
    element.content = typst.wrap_content("#text(fill: " .. colour .. ")", element)
  end
  -- A div shrinks to fit its content, which leaves no room to align it in.
  if alignment and element.t == "Div" and element.identifier == "" then
    return element.content
  end
  return element
end

-- Replaces a tag that needs a screen, such as <video>, with a note.
local function replace_screen_only(raw, cell)
  local tag = raw.format == "html" and raw.text:match("^<(%a+)")
  if SCREEN_ONLY_TAGS:includes(tag) then
    cell.warn("the PDF cannot show its <" .. tag .. ">.")
    return pandoc.Emph("[Not shown on paper: " .. tag .. "]")
  end
end

-- Returns the blocks of a cell as the PDF is to show them.
function paper.adapt(blocks, cell)
  local function replace_raw(raw)
    return replace_screen_only(raw, cell)
  end

  local function write_formula(formula)
    return formulas.write(formula, cell.place)
  end

  check_fonts(blocks, cell)
  -- Tables are measured first, while their words and formulas are still text.
  blocks = blocks:walk({ Table = tables.fit })
  return blocks:walk({
    Str = keep_hyphens,
    Math = write_formula,
    Span = apply_style,
    Div = apply_style,
    Header = apply_style,
    RawInline = replace_raw,
    RawBlock = replace_raw,
  })
end

return paper
