-- Turns a code cell into blocks: its code, shown or folded, and then its outputs.
local markdown = require("notebook.markdown")
local options = require("notebook.options")
local outputs = require("notebook.outputs")

local code = {}

local ON_PAPER = quarto.doc.is_format("typst")
local SENTENCE_BLOCKS = { Para = true, BulletList = true }

-- Returns the stored outputs of a cell that are to be shown.
local function shown_outputs(cell)
  -- On paper the strip of steps stands in for the animation.
  local is_animation = ON_PAPER and cell.options.label == "fig-animation"
  if is_animation or options.is_false(cell.options.output) then
    return {}
  end
  return cell.outputs
end

-- Returns a cell's outputs as one figure, which document/places.lua will number.
local function as_figure(cell)
  local content = pandoc.Blocks({})
  for _, output in ipairs(shown_outputs(cell)) do
    content:extend(outputs.read(output, cell))
  end
  if #content == 0 then
    return content
  end
  local caption_blocks = markdown.read(cell.options["fig-cap"] or "", cell.warn)
  local caption = pandoc.Plain(pandoc.utils.blocks_to_inlines(caption_blocks))
  local attributes = { id = cell.options.label or "", class = "numbered-figure" }
  return pandoc.Blocks(pandoc.Figure(content, { long = { caption } }, attributes))
end

-- Returns a cell's outputs, each in a block of its own.
local function as_separate_outputs(cell)
  local blocks = pandoc.Blocks({})
  for _, output in ipairs(shown_outputs(cell)) do
    blocks:insert(pandoc.Div(outputs.read(output, cell), { class = "cell-output" }))
  end
  return blocks
end

-- Says whether a cell shows sentences and nothing else: no figure, picture, table or printout.
local function shows_only_sentences(cell, results)
  if cell.is_figure or #results == 0 then
    return false
  end
  local only_sentences = true
  for _, result in ipairs(results) do
    for _, block in ipairs(result.content) do
      only_sentences = only_sentences and SENTENCE_BLOCKS[block.t]
    end
  end
  results:walk({
    Image = function()
      only_sentences = false
    end,
  })
  return only_sentences
end

-- Returns the words that a reader clicks to unfold a cell's code.
local function fold_label(cell, results)
  if #results > 0 then
    return "The code behind this"
  elseif options.is_true(cell.options["code-fold"]) then
    return "Set-up"
  end
  return "Helpers and checks"
end

-- Returns the blocks that show a cell's code: open, folded, or none at all.
local function listing(cell, results)
  if not cell.code:match("%S") then
    return {}
  end
  local block = pandoc.CodeBlock(cell.code, { class = "python cell-code" })
  local is_hidden = options.is_false(cell.options.echo)
  local is_folded = is_hidden or options.is_true(cell.options["code-fold"])
  if not is_folded then
    return { block }
  end
  if ON_PAPER then
    return {}
  end
  -- A reader of the site needs no code behind a sentence. A grader may check it in the hand-in.
  if is_hidden and not cell.is_in_single_document and shows_only_sentences(cell, results) then
    return {}
  end
  local opening = '<details class="code-fold"><summary>'
    .. fold_label(cell, results)
    .. "</summary>"
  return { pandoc.RawBlock("html", opening), block, pandoc.RawBlock("html", "</details>") }
end

-- Returns the blocks of a code cell.
function code.read(cell)
  if options.is_false(cell.options.include) then
    return pandoc.Blocks({})
  end
  local attributes = { class = "cell" }
  local results
  if cell.is_figure then
    results = as_figure(cell)
  else
    results = as_separate_outputs(cell)
    attributes.id = cell.options.label
  end
  local blocks = pandoc.Blocks(listing(cell, results)) .. results
  if #blocks == 0 then
    return blocks
  end
  return pandoc.Blocks(pandoc.Div(blocks, attributes))
end

return code
