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

-- Is this page, such as notebooks/kmeans, in chapter-menu?
function M.lists(meta, page)
  for _, entry in ipairs(meta["chapter-menu"] or {}) do
    if pandoc.utils.stringify(entry.page) == page then return true end
  end
  return page == "index"
end

-- The page that is being rendered, named as in chapter-menu.
function M.this_page()
  local name, extension = pandoc.path.split_extension(pandoc.path.filename(quarto.doc.input_file))
  return (extension == ".ipynb" and "notebooks/" or "") .. name
end

-- What `byhand render` offers to download. Plain `quarto render` builds none.
function M.downloads()
  local text = M.read("downloads.json")
  return text and quarto.json.decode(text)
end

return M
