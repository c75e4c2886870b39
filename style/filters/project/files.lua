-- Reads and writes the project's files.
local terminal = require("project.terminal")

local files = {}

-- report.qmd is outside the site's render list, so Quarto may name no project for it.
local ROOT = quarto.project.directory or pandoc.path.directory(quarto.doc.input_file)

-- Returns a file's bytes, or nil if it is missing. Its name starts from the project's folder.
function files.read(name)
  local file = io.open(pandoc.path.join({ ROOT, name }), "rb")
  if not file then
    return nil
  end
  local bytes = file:read("a")
  file:close()
  return bytes
end

-- Returns what a JSON file holds, or nil if it is missing. A null is `pandoc.json.null`.
function files.read_json(name)
  local text = files.read(name)
  if not text then
    return nil
  end
  return pandoc.json.decode(text, false) or terminal.fail(name .. " is not valid JSON.")
end

-- Returns the notebook of a page such as notebooks/kmeans.
function files.read_notebook(page)
  local name = page .. ".ipynb"
  return files.read_json(name)
    or terminal.fail("chapter-menu lists " .. name .. ", which is missing.")
end

-- Returns what `byhand render` offers to download. Plain `quarto render` offers nothing.
function files.read_downloads()
  return files.read_json("downloads.json")
end

-- Returns the names of the files in one of the project's folders.
function files.list(folder)
  return pandoc.system.list_directory(pandoc.path.join({ ROOT, folder }))
end

-- Writes a file, and makes its folder if need be.
function files.write(path, bytes)
  pandoc.system.make_directory(pandoc.path.directory(path), true)
  local file = assert(io.open(path, "wb"))
  file:write(bytes)
  file:close()
end

return files
