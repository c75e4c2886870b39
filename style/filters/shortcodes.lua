local project = require("project")
local notebooks = {}

-- A sentence from the stored output of a notebook's `findings(...)` cell.
local function finding(args, _, meta)
  local chapter, name = pandoc.utils.stringify(args[1]), pandoc.utils.stringify(args[2])
  if not project.lists(meta, "notebooks/" .. chapter) then return pandoc.Span({}, { class = "absent" }) end
  notebooks[chapter] = notebooks[chapter] or quarto.json.decode(project.read("notebooks/" .. chapter .. ".ipynb"))
  for _, cell in ipairs(notebooks[chapter].cells) do
    for _, output in ipairs(cell.outputs or {}) do
      local found = output.metadata and output.metadata.findings
      if found and found[name] then return pandoc.read(found[name]).blocks[1].content end
    end
  end
  project.warn(("%s.ipynb has no finding '%s', which _findings.qmd quotes."):format(chapter, name))
  return pandoc.Span({}, { class = "absent" })
end

local function download(entry, text)
  local lacks = entry.lacks ~= "" and (" (lacks %s)"):format(entry.lacks) or ""
  return ("[%s](<downloads/%s>){download=''}%s"):format(text or entry.text, entry.file, lacks)
end

local function downloads()
  local offer = project.downloads()
  if not offer then
    return pandoc.read("`byhand render` adds the PDF, the single page and the notebooks.").blocks
  end
  local singles = pandoc.List(offer.chapters):map(function(chapter) return download(chapter) end)
  return pandoc.read(table.concat({
    "The hand-in holds " .. (offer.report.text ~= "" and offer.report.text or "no chapter") .. ". It comes as\n",
    "- [a PDF](downloads/report.pdf), to print;",
    "- [one web page](downloads/report.html), which works offline;",
    "- " .. download(offer.report, "one notebook") .. ", to rerun with the usual scientific libraries.\n",
    #singles > 0 and "These chapters are such notebooks too: " .. table.concat(singles, ", ") .. "." or "",
  }, "\n")).blocks
end

return { finding = finding, downloads = downloads }
