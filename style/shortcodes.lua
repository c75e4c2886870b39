local project = require("project")

-- A sentence from the stored output of a notebook's `findings(...)` cell.
local function finding(args)
  local chapter, name = pandoc.utils.stringify(args[1]), pandoc.utils.stringify(args[2])
  local notebook = quarto.json.decode(project.read("notebooks/" .. chapter .. ".ipynb"))
  for _, cell in ipairs(notebook.cells) do
    for _, output in ipairs(cell.outputs or {}) do
      local found = output.metadata and output.metadata.findings
      if found and found[name] then return pandoc.read(found[name]).blocks[1].content end
    end
  end
  io.stderr:write(("ERROR: %s.ipynb has no finding '%s'. Run the notebook, or change "
    .. "_findings.qmd.\n"):format(chapter, name))
  os.exit(1)
end

-- Only `byhand render` builds the downloads, so plain `quarto render` links to none.
local function downloads()
  if not os.getenv("BYHAND_DOWNLOADS") then
    return pandoc.read("`byhand render` adds the PDF, the single page and the sources.").blocks
  end
  local notebooks = pandoc.List(pandoc.system.list_directory(project.root .. "/notebooks"))
    :filter(function(name) return name:match("%.ipynb$") end)
  notebooks:sort()
  local links = notebooks:map(function(name)
    return ("[`%s`](<downloads/%s>){download=''}"):format(name, name)
  end)
  return pandoc.read([[
- [The report as a PDF](downloads/report.pdf), to print or hand in.
- [The report as one web page](downloads/report.html), which works offline.
- [The project as a zip](downloads/project.zip), to rerun.
- The notebooks, which run inside that project: ]] .. table.concat(links, ", ") .. ".").blocks
end

return { finding = finding, downloads = downloads }
