-- Turns a saved notebook into pandoc's blocks, a cell at a time, as JupyterLab shows it.
local addresses = require("project.addresses")
local code = require("notebook.code")
local files = require("project.files")
local images = require("notebook.images")
local macros = require("tex.macros")
local markdown = require("notebook.markdown")
local options = require("notebook.options")
local outputs = require("notebook.outputs")
local paper = require("paper.adapt")
local stored = require("notebook.stored")
local terminal = require("project.terminal")

local cells = {}

local ON_PAPER = quarto.doc.is_format("typst")

-- Returns all that the other modules need to know of a cell.
-- `place` names the cell in warnings, as in "notebooks/knn.ipynb, cell 3".
local function describe(saved, place, is_in_single_document)
  local cell = {
    kind = saved.cell_type,
    source = stored.text(saved.source),
    outputs = saved.outputs or {},
    attachments = saved.attachments or {},
    options = {},
    place = place,
    is_in_single_document = is_in_single_document,
  }
  if cell.kind == "code" then
    cell.options, cell.code = options.split(cell.source)
  end
  local label = cell.options.label or ""
  cell.is_figure = cell.options["fig-cap"] ~= nil or label:match("^fig%-") ~= nil
  function cell.warn(message)
    terminal.warn(place .. ": " .. message)
  end
  return cell
end

-- Returns the blocks of a cell of any kind. A raw cell is shown as it was typed.
local function read_content(cell)
  if cell.kind == "code" then
    return code.read(cell)
  elseif cell.kind == "markdown" then
    return markdown.read(cell.source, cell.warn)
  elseif cell.source:match("%S") then
    return outputs.printout(cell.source)
  end
  return pandoc.Blocks({})
end

-- Turns a link into its text if it leads to a file that the reader will not have.
-- The single document has no files beside it.
local function unlink_missing_file(link, cell)
  local name = addresses.file_at(link.target)
  if not name or addresses.page_at(link.target) then
    return nil
  end
  if cell.is_in_single_document or not files.read(name) then
    return link.content
  end
end

-- Returns the blocks of a cell, ready for the output that is being written.
local function read_cell(cell)
  local blocks = read_content(cell):walk({
    Image = function(image)
      return images.place(image, cell)
    end,
    Link = function(link)
      return unlink_missing_file(link, cell)
    end,
    CodeBlock = function(block)
      if block.classes:includes("mermaid") then
        cell.warn("a Mermaid diagram is shown as its code.")
      end
    end,
  })
  if ON_PAPER then
    return paper.adapt(blocks, cell)
  end
  return blocks
end

-- Returns the blocks of all the cells of a page's notebook.
function cells.read_all(notebook, page, is_in_single_document)
  macros.reset()
  local blocks = pandoc.Blocks({})
  for number, saved in ipairs(notebook.cells) do
    local place = ("%s.ipynb, cell %d"):format(page, number)
    blocks:extend(read_cell(describe(saved, place, is_in_single_document)))
  end
  return blocks
end

return cells
