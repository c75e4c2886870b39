-- A saved notebook as pandoc's blocks: what JupyterLab shows, and `#|` options for figures.
local markdown, paper, project = require("markdown"), require("paper"), require("project")
local M = {}

local on_paper = quarto.doc.is_format("typst")
local IMAGES = { "image/svg+xml", "image/png", "image/jpeg", "image/gif", "image/webp" }

local function joined(text) return type(text) == "table" and table.concat(text) or text or "" end
local function note(text) return pandoc.Blocks(pandoc.Para(pandoc.Emph("[" .. text .. "]"))) end

local function data_url(kind, stored)
  local text = joined(stored)
  return "data:" .. kind .. ";base64," .. (text:find("<") and quarto.base64.encode(text) or text:gsub("%s", ""))
end

-- The leading `#| key: value` lines, and the code after them.
local function options_of(code)
  local options, key = {}, nil
  while code:match("^#|") do
    local line, rest = code:match("^#| ?([^\n]*)\n?(.*)")
    local name, value = line:match("^([%w-]+): *(.*)")
    key, code = name or key, rest
    if key then options[key] = value or options[key] .. " " .. line:match("^%s*(.*)") end
  end
  for name, value in pairs(options) do
    local _, quoted = value:match("^([\"'])(.*)%1%s*$")
    options[name] = quoted and quoted:gsub('\\([\\"])', "%1") or value:match("^[|>]?%s*(.-)%s*$")
  end
  return options, code
end

-- As on a terminal: no colour codes, and a carriage return starts its line again.
local function printed(text)
  text = text:gsub("\27%[[%d;]*%a", ""):gsub("\r\n", "\n"):gsub("\n+$", "")
  text = text:gsub("[^\n]+", function(line) return line:gsub("\r+$", ""):reverse():match("^[^\r]*"):reverse() end)
  return pandoc.Blocks(on_paper and paper.printout(text) or pandoc.CodeBlock(text))
end

local function displayed(output, cell)
  local data = output.data
  local html, plain = data["text/html"] and joined(data["text/html"]), joined(data["text/plain"])
  if html and not html:find("<script") then return markdown.from_html(html) end
  if html and not on_paper then return pandoc.Blocks(pandoc.RawBlock("html", html)) end
  local text = data["text/markdown"] or data["text/latex"]
  if text then return markdown.read(joined(text), cell.report) end
  for _, kind in ipairs(IMAGES) do
    if data[kind] then
      local width = ((output.metadata or {})[kind] or {}).width
      local size = { width = width and tostring(math.floor(tonumber(width) or 600)) }
      return pandoc.Blocks(pandoc.Para(pandoc.Image(cell.options["fig-alt"] or {}, data_url(kind, data[kind]), "", size)))
    end
  end
  if data["application/json"] then return printed(pandoc.json.encode(data["application/json"])) end
  local is_live = html and not html:find("sk%-estimator") -- scikit-learn's says no more than its text
  for kind in pairs(data) do is_live = is_live or kind:match("^application/") end
  if not is_live then return printed(plain) end
  cell.report("an interactive output cannot be shown" .. (html and " in the PDF." or "."))
  return note("Not shown: an interactive output")
end

local function shown(output, cell)
  if output.output_type == "stream" then return printed(joined(output.text)) end
  if output.output_type == "error" then return printed(output.ename .. ": " .. output.evalue) end
  return displayed(output, cell)
end

local function code_of(code, is_folded, summary)
  local block = pandoc.CodeBlock(code, { class = "python cell-code" })
  if not code:match("%S") or (is_folded and on_paper) then return pandoc.Blocks({}) end
  if not is_folded then return pandoc.Blocks(block) end
  local opening = '<details class="code-fold"><summary>' .. summary .. "</summary>"
  return pandoc.Blocks({ pandoc.RawBlock("html", opening), block, pandoc.RawBlock("html", "</details>") })
end

local function code_cell(stored, cell)
  local options, outputs = cell.options, pandoc.Blocks({})
  -- On paper the strip of steps stands in for the animation.
  local is_quiet = options.output == "false" or (on_paper and options.label == "fig-animation")
  if options.include == "false" then return outputs end
  for _, output in ipairs(is_quiet and {} or stored.outputs or {}) do
    local blocks = shown(output, cell)
    outputs:extend(cell.is_figure and blocks or { pandoc.Div(blocks, { class = "cell-output" }) })
  end
  local label = options.label or ""
  if #outputs > 0 and cell.is_figure then
    local caption = pandoc.utils.blocks_to_inlines(markdown.read(options["fig-cap"] or "", cell.report))
    outputs, label = { pandoc.Figure(outputs, { long = { pandoc.Plain(caption) } }, { id = label, class = "numbered-figure" }) }, ""
  end
  local summary = #outputs > 0 and "The code behind this" or "Set-up and checks"
  local blocks = code_of(cell.code, options.echo == "false" or options["code-fold"] == "true", summary) .. outputs
  return pandoc.Blocks(#blocks > 0 and pandoc.Div(blocks, { id = cell.is_figure and "" or label, class = "cell" }) or {})
end

local function placed_image(image, stored, cell)
  local attached = (stored.attachments or {})[project.decoded(image.src):match("^attachment:(.*)")]
  if attached then image.src = data_url(next(attached)) end
  local encoded, name = image.src:match("^data:[^,]*;base64,(.*)"), project.beside_notebooks(image.src)
  local bytes = encoded and quarto.base64.decode(encoded) or name and project.read(name)
  local on_web = image.src:match("^https?:")
  if on_web and not on_paper then
    image.attributes["data-external"] = "1" -- a render needs no network
    return image
  end
  if bytes and not on_paper then
    image.src = cell.one_document and name or image.src
    return image
  end
  local fitted = bytes and paper.image(image, bytes, cell.is_figure)
  if fitted then return fitted end
  local cause = on_web and "the PDF cannot show it from the web. Save it in file/."
    or bytes and "the PDF cannot show its format. Save it as PNG." or "it is missing, or private."
  cell.report("the image " .. image.src:sub(1, 80) .. " is left out: " .. cause)
  return pandoc.Emph(pandoc.Inlines("[Image not shown] ") .. image.caption)
end

local function cell_blocks(stored, cell)
  local text = joined(stored.source)
  cell.options, cell.code = options_of(stored.cell_type == "code" and text or "")
  cell.is_figure = cell.options["fig-cap"] or (cell.options.label or ""):match("^fig%-")
  local blocks = stored.cell_type == "code" and code_cell(stored, cell)
    or stored.cell_type == "markdown" and markdown.read(text, cell.report)
    or text:match("%S") and printed(text) or pandoc.Blocks({})
  blocks = blocks:walk({
    Image = function(image) return placed_image(image, stored, cell) end,
    CodeBlock = function(block)
      if block.classes:includes("mermaid") then cell.report("a Mermaid diagram is shown as its code.") end
    end,
    -- A page that is one file has no others beside it.
    Link = function(link)
      local name = not project.destination(link) and project.beside_notebooks(link.target)
      if name and (cell.one_document or not project.read(name)) then return link.content end
    end,
  })
  if not on_paper then return blocks end
  local letter = paper.needs_font(pandoc.write(pandoc.Pandoc(blocks), "typst"))
  if letter then cell.report("check the PDF: " .. letter .. " may need a font on your system.") end
  return paper.adapt(blocks, cell.place, cell.report)
end

-- Its blocks, of which the first is the chapter's heading, and whether it is the author's own.
function M.read(page, fallback_title, one_document)
  local blocks, saved = pandoc.Blocks({}), quarto.json.decode(project.read(page .. ".ipynb"))
  for number, stored in ipairs(saved.cells) do
    local place = ("%s.ipynb, cell %d"):format(page, number)
    local function report(what) project.warn(place .. ": " .. what) end
    blocks:extend(cell_blocks(stored, { place = place, report = report, one_document = one_document }))
  end
  local first = blocks[1]
  if not (first and first.t == "Header" and first.level == 1) then blocks:insert(1, pandoc.Header(1, fallback_title)) end
  return blocks, not saved.metadata.supplied_by
end

return M
