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

return M
