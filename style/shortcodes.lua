local project = require("project")

-- A sentence from the stored output of a notebook's `findings(...)` cell.
local function finding(args, _, meta)
  local chapter, name = pandoc.utils.stringify(args[1]), pandoc.utils.stringify(args[2])
  if not project.lists(meta, "notebooks/" .. chapter) then return pandoc.Span({}, { class = "absent" }) end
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

local function download(file, text)
  return ("[%s](<downloads/%s>){download=''}"):format(text, file)
end

local function downloads()
  local offer = project.downloads()
  if not offer then
    return pandoc.read("`byhand render` adds the PDF, the single page and the sources.").blocks
  end
  local function needs(file)
    return offer.needs[file] ~= "" and (" (needs `%s`)"):format(offer.needs[file]):gsub("`(the [^`]*)`", "%1") or ""
  end
  local singles = pandoc.List(offer.chapters):map(function(chapter)
    return download(chapter.file, chapter.text) .. needs(chapter.file)
  end)
  return pandoc.read(table.concat({
    "The hand-in holds " .. (offer.holds ~= "" and offer.holds or "no chapter") .. ". It comes as\n",
    "- [a PDF](downloads/report.pdf), to print;",
    "- [one web page](downloads/report.html), which works offline;",
    "- " .. download("report.ipynb", "one notebook") .. ", to rerun with the usual scientific libraries"
      .. needs("report.ipynb") .. ".\n",
    "Each chapter is such a notebook too: " .. table.concat(singles, ", ") .. ".",
    "[The project as a zip](downloads/project.zip) has the sources of the whole site.",
  }, "\n")).blocks
end

return { finding = finding, downloads = downloads }
