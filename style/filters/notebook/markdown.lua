-- Reads Markdown as JupyterLab does: formulas are lifted out, the rest becomes HTML, and
-- the HTML is what is shown. Pandoc's own Markdown differs in lists, TeX and much else.
local formulas = require("tex.formulas")
local html = require("notebook.html")
local svg = require("notebook.svg")

local markdown = {}

local DIALECT = "commonmark+pipe_tables+strikeout+autolink_bare_uris+task_lists"
local AS_WRITTEN = { wrap_text = "none", highlight_method = "none" }
local TABLE_HEADINGS = "[^\n]*|[^\n]*\n"
local TABLE_RULE = "[ |:]*%-[ :-]*|[ |:-]*\n"

-- Puts a blank line above each table. Pandoc needs one there, and JupyterLab does not.
local function set_tables_apart(text)
  if not text:find("|", 1, true) then
    return text
  end
  local spaced = text:gsub("([^\n])\n(" .. TABLE_HEADINGS .. TABLE_RULE .. ")", "%1\n\n%2")
  return spaced
end

-- Returns the blocks of some Markdown. `warn` is told of what cannot be shown.
function markdown.read(source, warn)
  local text = source:gsub("\r\n", "\n")
  local rest, lifted = formulas.lift(text .. "\n", formulas.IN_MARKDOWN)
  local parsed = pandoc.read(set_tables_apart(rest), DIALECT)
  local markup = pandoc.write(parsed, "html", AS_WRITTEN)
  markup = svg.replace_each(markup, function(drawing)
    -- Markdown has seen paragraphs and formulas in the drawing, which has neither.
    local as_typed = formulas.restore_as_typed(drawing:gsub("</?p>", ""), lifted)
    return svg.as_image_tag(as_typed)
  end)
  -- JupyterLab runs no script in Markdown, and takes no style sheet from it.
  markup = markup:gsub("<script.-</script>", "")
  markup = markup:gsub("<style.-</style>", "")
  return formulas.restore(html.read(markup), lifted, warn)
end

return markdown
