-- Reads HTML into pandoc's blocks, and keeps the things that pandoc alone would drop.
local svg = require("notebook.svg")

local html = {}

-- Moves the colours of a styled DataFrame from its style sheet onto its cells.
-- pandas starts the id of each such cell with T_.
local function inline_styles(markup)
  local styles = {}
  for selectors, declarations in markup:gmatch("(#T_[^{}<]*){([^}]*)}") do
    local style = declarations:gsub('[%s"]+', " ")
    for id in selectors:gmatch("#([%w_]+)") do
      styles[id] = (styles[id] or "") .. style
    end
  end
  local styled = markup:gsub(' id="(T_[%w_]+)"', function(id)
    if styles[id] then
      return ' style="' .. styles[id] .. '"'
    end
    return ""
  end)
  return styled
end

-- Turns <center> and <font>, for which pandoc has no element, into spans.
local function replace_old_tags(markup)
  markup = markup:gsub("<center>", '<span class="centred">')
  markup = markup:gsub("</center>", "</span>")
  markup = markup:gsub("<font[^>]- color *= *[\"']?([#%w]+)[^>]*>", '<span style="color:%1">')
  markup = markup:gsub("</font>", "</span>")
  return markup
end

-- Moves a paragraph's attributes to a <div> round it, since pandoc's paragraphs have none.
local function keep_paragraph_attributes(markup)
  local wrapped = markup:gsub("<p ([^>]*)>(.-)</p>", "<div %1><p>%2</p></div>")
  return wrapped
end

-- Makes a paragraph of what stands outside any tag, or the next cell would run on from it.
local function as_paragraph(block)
  if block.t == "Plain" then
    return pandoc.Para(block.content)
  end
  return block
end

-- Returns the blocks of some HTML.
function html.read(markup)
  markup = svg.replace_each(markup, svg.as_image_tag)
  markup = inline_styles(markup)
  markup = replace_old_tags(markup)
  markup = keep_paragraph_attributes(markup)
  local blocks = pandoc.read(markup, "html+raw_html-auto_identifiers").blocks
  return pandoc.Blocks(blocks:map(as_paragraph))
end

return html
