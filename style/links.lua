-- Notebooks use plain Markdown links, which read well in Jupyter. This makes them Quarto's.
local project = require("project")

local function first_heading(notebook)
  local cells = quarto.json.decode(project.read("notebooks/" .. notebook)).cells
  for _, cell in ipairs(cells) do
    if cell.cell_type == "markdown" then
      local text = type(cell.source) == "table" and table.concat(cell.source) or cell.source
      return pandoc.read(text).blocks[1].identifier
    end
  end
end

-- Sets what a cell printed apart from its code.
local function printout(block)
  return pandoc.RawBlock("typst", '#printout("' .. block.text:gsub('[\\"]', "\\%0") .. '")')
end

function Pandoc(doc)
  local one_document, paper = doc.meta["one-document"], quarto.doc.is_format("typst")
  return doc:walk({
    Link = function(link)
      local figure = link.target:match("^#(fig%-.+)")
      if figure then return pandoc.read("@" .. figure).blocks[1].content end
      local notebook, section = link.target:match("^[%w_/]-([%w_]+%.ipynb)#?(.*)")
      if notebook and one_document then
        link.target = "#" .. (section ~= "" and section or first_heading(notebook))
        return link
      end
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
      if paper and div.classes:includes("cell-output") then return div:walk({ CodeBlock = printout }) end
    end,
    Image = function(image)
      if not one_document then return nil end
      image.src = image.src:gsub("^.*%.%./file/", "file/")
      if paper then image.attributes.width = nil end
      return image
    end,
  })
end
