-- The two shortcodes of the front page: {{< finding kmeans write >}} and {{< downloads >}}.
local addresses = require("project.addresses")
local files = require("project.files")
local menu = require("project.menu")
local terminal = require("project.terminal")

local DOWNLOADS = [[
The hand-in holds %s. It comes as

- [a PDF](downloads/report.pdf), to print;
- [one web page](downloads/report.html), which works offline;
- %s, to rerun.

A notebook needs NumPy, pandas, Matplotlib, scikit-learn and imageio, all of which Colab has.
To use a file of your own, put it beside the notebook.

]]

local findings_by_page = {} -- Each notebook is read once.

-- Returns the sentences that a notebook's `finding` cells have stored, by their names.
local function read_findings(page)
  local sentences = {}
  for _, cell in ipairs(files.read_notebook(page).cells) do
    for _, output in ipairs(cell.outputs or {}) do
      local metadata = output.metadata or {}
      for name, sentence in pairs(metadata.findings or {}) do
        sentences[name] = sentences[name] or sentence
      end
    end
  end
  return sentences
end

-- Returns the mark that makes absent.lua drop the item, row or paragraph round it.
local function absent()
  return pandoc.Span({}, { class = "absent" })
end

-- Quotes a sentence from a chapter's stored outputs.
local function finding(arguments, _, meta)
  local chapter = pandoc.utils.stringify(arguments[1])
  local name = pandoc.utils.stringify(arguments[2])
  local page = "notebooks/" .. chapter
  if not menu.lists(meta, page) then
    return absent()
  end
  findings_by_page[page] = findings_by_page[page] or read_findings(page)
  local sentence = findings_by_page[page][name]
  if not sentence then
    terminal.warn(
      ("%s.ipynb has no finding '%s', which _findings.qmd quotes."):format(chapter, name)
    )
    return absent()
  end
  return pandoc.read(sentence).blocks[1].content
end

-- Returns the Markdown of a link to a notebook, with a note of any files that it lacks.
local function notebook_link(notebook, text)
  local address = addresses.for_link("downloads/" .. notebook.file)
  local link = ("[%s](%s){download=''}"):format(text, address)
  if notebook.lacks == "" then
    return link
  end
  return ("%s (lacks %s)"):format(link, notebook.lacks)
end

-- Lists what there is to download.
local function downloads()
  local offer = files.read_downloads()
  if not offer then
    return pandoc.read("`byhand render` adds the PDF, the single page and the notebooks.").blocks
  end
  local handed_in = offer.report.text
  if handed_in == "" then
    handed_in = "no chapter"
  end
  local text = DOWNLOADS:format(handed_in, notebook_link(offer.report, "one notebook"))
  local links = pandoc.List()
  for _, chapter in ipairs(offer.chapters) do
    links:insert(notebook_link(chapter, chapter.text))
  end
  if #links > 0 then
    text = text .. "These chapters are such notebooks too: " .. table.concat(links, ", ") .. "."
  end
  return pandoc.read(text).blocks
end

return { finding = finding, downloads = downloads }
