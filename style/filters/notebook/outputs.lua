-- Turns one output of a code cell into blocks.
-- A display comes in several media types, of which one is shown. byhand leaves the others out
-- of a download on the site by the same rules, so a change to `from_display` needs one there.
local formulas = require("tex.formulas")
local html = require("notebook.html")
local markdown = require("notebook.markdown")
local stored = require("notebook.stored")
local typst = require("paper.typst")

local outputs = {}

local ON_PAPER = quarto.doc.is_format("typst")
local IMAGE_TYPES = { "image/svg+xml", "image/png", "image/jpeg", "image/gif", "image/webp" }
local COLOUR_CODE = "\27%[[%d;]*%a"

-- Returns what a terminal shows of a line, which each carriage return starts again.
local function last_overprint(line)
  local shown = ""
  for part in line:gmatch("[^\r]+") do
    shown = part
  end
  return shown
end

-- Returns the blocks that show a text as a terminal would.
function outputs.printout(text)
  text = text:gsub(COLOUR_CODE, "")
  text = text:gsub("[^\n]+", last_overprint)
  text = text:gsub("\n+$", "")
  if ON_PAPER then
    return pandoc.Blocks(pandoc.RawBlock("typst", "#printout(" .. typst.string(text) .. ")"))
  end
  return pandoc.Blocks(pandoc.CodeBlock(text))
end

-- Returns the blocks of a LaTeX output. As in JupyterLab, all but its formulas is plain text.
local function from_latex(latex, warn)
  local without_blank_lines = latex:gsub("\n%s*\n", "\n")
  local rest, lifted = formulas.lift(without_blank_lines, formulas.IN_LATEX)
  if rest:find("\\[%a[(]") then
    warn("LaTeX outside a formula is shown as it was typed.")
  end
  local text = rest:gsub("\\%$", "$")
  return formulas.restore(pandoc.Blocks(pandoc.Para(text)), lifted, warn)
end

-- Returns the blocks of an image output, at the width that the output asks for.
local function from_image(output, media_type, description)
  local attributes = {}
  local metadata = (output.metadata or {})[media_type]
  local width = type(metadata) == "table" and tonumber(metadata.width)
  if width then
    attributes.width = tostring(math.floor(width))
  end
  local address = stored.image_address(media_type, output.data[media_type])
  local image = pandoc.Image(description or {}, address, "", attributes)
  return pandoc.Blocks(pandoc.Para(image))
end

-- Returns the blocks of a JSON output, with a space after each comma and colon.
local function from_json(value)
  local compact = pandoc.json.encode(value)
  local parts = pandoc.List()
  local is_in_string = false
  for part in compact:gmatch("\\?.") do
    parts:insert(part)
    if part == '"' then
      is_in_string = not is_in_string
    elseif not is_in_string and (part == "," or part == ":") then
      parts:insert(" ")
    end
  end
  return outputs.printout(table.concat(parts))
end

-- Says whether a display needs a browser or a kernel, so that its plain text is no stand-in.
local function is_interactive(data)
  for media_type in pairs(data) do
    if media_type:match("^application/") then
      return true
    end
  end
  -- scikit-learn's diagram of an estimator says no more than its plain text does.
  local markup = data["text/html"]
  return markup ~= nil and not stored.text(markup):find("sk%-estimator")
end

-- Warns that an interactive output is left out, and returns a note that says so.
local function not_shown(data, warn)
  if data["text/html"] then
    warn("an interactive output cannot be shown in the PDF.")
  else
    warn("an interactive output cannot be shown.")
  end
  return pandoc.Blocks(pandoc.Para(pandoc.Emph("[Not shown: an interactive output]")))
end

-- Returns the blocks of the first of a display's media types that can be shown.
local function from_display(output, cell)
  local data = output.data
  if data["text/html"] then
    local markup = stored.text(data["text/html"])
    if not markup:find("<script", 1, true) then
      return html.read(markup)
    elseif not ON_PAPER then
      return pandoc.Blocks(pandoc.RawBlock("html", markup))
    end
  end
  if data["text/markdown"] then
    return markdown.read(stored.text(data["text/markdown"]), cell.warn)
  end
  if data["text/latex"] then
    return from_latex(stored.text(data["text/latex"]), cell.warn)
  end
  for _, media_type in ipairs(IMAGE_TYPES) do
    if data[media_type] then
      return from_image(output, media_type, cell.options["fig-alt"])
    end
  end
  if data["application/json"] ~= nil then
    return from_json(data["application/json"])
  end
  if is_interactive(data) then
    return not_shown(data, cell.warn)
  end
  return outputs.printout(stored.text(data["text/plain"]))
end

-- Returns the blocks that show one output of a cell.
function outputs.read(output, cell)
  if output.output_type == "stream" then
    return outputs.printout(stored.text(output.text))
  end
  if output.output_type == "error" then
    return outputs.printout(output.ename .. ": " .. output.evalue)
  end
  return from_display(output, cell)
end

return outputs
