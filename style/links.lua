-- Notebooks use plain Markdown links, which read well in Jupyter. This makes them Quarto's.
local project = require("project")

local function first_heading(page)
  local cells = quarto.json.decode(project.read(page .. ".ipynb") or '{"cells": []}').cells
  for _, cell in ipairs(cells) do
    if cell.cell_type == "markdown" then
      local text = type(cell.source) == "table" and table.concat(cell.source) or cell.source
      local first = pandoc.read(text).blocks[1]
      if first and first.identifier then return first.identifier end
    end
  end
end

-- Sets what a cell printed apart from its code.
local function printout(block)
  return pandoc.RawBlock("typst", '#printout("' .. block.text:gsub('[\\"]', "\\%0") .. '")')
end

local function decoded(address)
  return (address:gsub("%%(%x%x)", function(code) return string.char(tonumber(code, 16)) end))
end

-- An <img> tag as an image, which paper can show too.
local function typed_image(raw)
  if raw.format ~= "html" or not raw.text:match("^%s*<img[^>]*>%s*$") then return nil end
  local image = pandoc.read(raw.text, "html").blocks[1].content[1]
  image.classes:insert("typed")
  return raw.t == "RawBlock" and pandoc.Para(image) or image
end

-- The page that a link leads to, named as in chapter-menu, and the section in it.
local function destination(link)
  local name, kind, section = link.target:match("^[^:#]-([^/:#]+)%.(%a+)#?(.*)$")
  if link.target:match("^%a+:") or (kind ~= "ipynb" and kind ~= "qmd") then return nil end
  return (kind == "ipynb" and "notebooks/" or "") .. decoded(name), section
end

function Pandoc(doc)
  local one_document, paper = doc.meta["one-document"], quarto.doc.is_format("typst")
  local function is_absent(link)
    local page = destination(link)
    return page and not project.lists(doc.meta, page)
  end
  local function if_listed(part)
    if not part.attributes.needs then return nil end
    for page in part.attributes.needs:gmatch("%S+") do -- any one will do
      if project.lists(doc.meta, page) then return part.content end
    end
    return {}
  end
  if not one_document and not project.lists(doc.meta, project.this_page()) then
    doc.blocks = pandoc.read("`chapter-menu` in `_quarto.yml` does not list this page.").blocks
  end
  doc = doc:walk({
    RawInline = one_document and typed_image or nil,
    RawBlock = one_document and typed_image or nil,
    Span = if_listed,
    Div = if_listed,
    -- A quoted pointer to another page says nothing once that page is gone.
    BlockQuote = function(quote)
      local gone = false
      quote:walk({ Link = function(link) gone = gone or is_absent(link) end })
      if gone then return {} end
    end,
  })
  -- Typst stops at a link to a place that is not there, as after renaming a section.
  local places, targets = {}, {}
  local function note(part) places[part.identifier] = true end
  local function aim(link)
    local page, section = destination(link)
    if page and not section:match("^fig%-") then targets[section] = true end
  end
  doc:walk({ Header = note, Div = note, Span = note, Link = aim })
  return doc:walk({
    Link = function(link)
      local figure = link.target:match("^#(fig%-.+)")
      if figure then return pandoc.read("@" .. figure).blocks[1].content end
      if is_absent(link) then return link.content end
      local page, section = destination(link)
      if page and one_document then
        section = section ~= "" and section or first_heading(page)
        if not places[section] then return link.content end
        link.target = "#" .. section
        return link
      end
    end,
    -- Paper cannot unfold the cells that only word and draw.
    CodeBlock = function(block)
      if paper and block.attributes["code-fold"] then return {} end
    end,
    -- A cell's label and caption make the figure; the image's own text is its alt text.
    Figure = function(figure)
      local image = figure.content[1].content[1]
      if figure.identifier ~= "" or not (image.src or ""):match("file/") then return nil end
      image.attributes["fig-alt"] = pandoc.utils.stringify(image.caption)
      image.caption = {}
      return pandoc.Para(image)
    end,
    Div = function(div)
      -- Chapters must stand at the top level to reach the contents and start a page.
      if div.classes:includes("quarto-embed-nb-cell") then return div.content end
      -- On paper the strip of steps stands in for the animation.
      if paper and div.identifier == "fig-animation" then return {} end
      -- Quarto gives a labelled cell no label in Typst.
      if paper and div.identifier ~= "" and targets[div.identifier] then
        div.content:insert(1, pandoc.RawBlock("typst", "#metadata(none) <" .. div.identifier .. ">"))
        div.identifier = ""
        return div
      end
      if paper and div.classes:includes("cell-output") then return div:walk({ CodeBlock = printout }) end
    end,
    Image = function(image)
      if image.src:match("^%a+:") then return nil end
      local address = decoded(image.src)
      local above, beside = address:match("^.*%.%./(.*)"), "notebooks/" .. address
      if above and not project.read(above) then
        io.stderr:write("WARN: ", above, " is not shown: it is missing, or private.\n")
        return image.caption
      end
      if not one_document then return nil end
      image.src = above or project.read(beside) and beside or address
      if paper and not image.classes:includes("typed") then image.attributes.width = nil end
      return image
    end,
    -- Let the template measure a wide table, and shrink it to fit.
    Table = function(grid)
      if not paper or #grid.colspecs <= 6 then return nil end
      grid.colspecs = grid.colspecs:map(function(column) return { column[1] } end)
      return grid
    end,
  })
end
