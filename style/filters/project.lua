-- Reads the project's files, for the filters.
local M = {}

-- report.qmd is outside the site's render list, so Quarto may name no project for it.
M.root = quarto.project.directory or pandoc.path.directory(quarto.doc.input_file)

function M.read(path)
  local file = io.open(pandoc.path.join({ M.root, path }), "rb")
  if not file then return nil end
  local text = file:read("a")
  file:close()
  return text
end

-- The entry of chapter-menu for a page such as notebooks/kmeans, if it has one.
function M.lists(meta, page)
  for _, entry in ipairs(meta["chapter-menu"] or {}) do
    if pandoc.utils.stringify(entry.page) == page then return entry end
  end
  return page == "index"
end

-- The page that is being rendered, named as in chapter-menu.
function M.this_page()
  local name = pandoc.path.split_extension(pandoc.path.filename(quarto.doc.input_file))
  return (quarto.project.offset == ".." and "notebooks/" or "") .. name
end

function M.decoded(address)
  return (address:gsub("%%(%x%x)", function(code) return string.char(tonumber(code, 16)) end))
end

-- The file that an address in a notebook leads to, named from the project's folder.
function M.beside_notebooks(address)
  if address:match("^%a%a+:") or address:match("^#") then return nil end
  local name = M.decoded(address:match("^[^#?]*")):gsub("^%./", "")
  return name:match("^%.%./(.*)") or "notebooks/" .. name
end

-- The page that a link leads to, named as in chapter-menu, and the section in it.
function M.destination(link)
  local name, kind, section = link.target:match("^[^:#]-([^/:#]+)%.(%a+)#?([^./]*)$")
  if link.target:match("^downloads/") or (kind ~= "ipynb" and kind ~= "qmd") then return nil end
  return (kind == "ipynb" and "notebooks/" or "") .. M.decoded(name), section
end

-- `byhand render` passes these lines on.
function M.warn(text)
  io.stderr:write("WARN: ", (text:gsub("%s+", " ")), "\n")
end

-- What `byhand render` offers to download. Plain `quarto render` builds none.
function M.downloads()
  local text = M.read("downloads.json")
  return text and quarto.json.decode(text)
end

return M
