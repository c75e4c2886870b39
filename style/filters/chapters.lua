-- Puts each notebook into its page, or all of them into the single document.
-- This runs after Quarto's own filters, so that none takes a cell's text for its syntax.
local cells = require("notebook.cells")
local files = require("project.files")
local links = require("document.links")
local menu = require("project.menu")
local places = require("document.places")

local ON_PAPER = quarto.doc.is_format("typst")
local PAGE_BREAK = pandoc.RawBlock("typst", "#pagebreak(weak: true)")
local NOT_LISTED = "`chapter-menu` in `_quarto.yml` does not list this page."

-- Returns the blocks of a menu entry's notebook. The first is always the chapter's heading.
local function read_chapter(entry, meta)
  local notebook = files.read_notebook(entry.page)
  local blocks = cells.read_all(notebook, entry.page, meta["one-document"])
  local first = blocks[1]
  local has_heading = first and first.t == "Header" and first.level == 1
  if not has_heading then
    blocks:insert(1, pandoc.Header(1, entry.text))
  end
  -- In a supplied chapter, a quote with a link only points elsewhere. A user's may say more.
  if notebook.metadata.supplied_by then
    blocks = links.drop_dead_pointers(blocks, meta)
  end
  return places.add_all(blocks, entry.page)
end

-- Returns the blocks that a .qmd file itself holds, with their links resolved.
local function own_blocks(doc)
  local blocks = links.drop_dead_pointers(doc.blocks, doc.meta)
  return links.resolve(blocks, doc.meta)
end

-- Fills a page of the site with its chapter. The chapter's heading becomes the page's title.
local function fill_page(doc, entry)
  local blocks = read_chapter(entry, doc.meta)
  doc.blocks = links.resolve(blocks, doc.meta, entry.page)
  local heading = doc.blocks[1]
  doc.meta.title = heading.content
  doc.meta.pagetitle = pandoc.utils.stringify(heading.content)
  doc.blocks[1] = pandoc.Div({}, { id = heading.identifier }) -- Links to the heading land here.
end

-- Writes the findings as plain Markdown, which byhand puts at the top of report.ipynb.
-- Links to the chapters would lead nowhere there, so only their text is kept.
local function save_findings(blocks)
  local function unwrap(part)
    return part.content
  end

  local plain = pandoc.Pandoc(blocks):walk({ Link = unwrap, Span = unwrap, Div = unwrap })
  files.write("findings.md", pandoc.write(plain, "gfm-tex_math_gfm", { wrap_text = "none" }))
end

-- Returns the findings with their links resolved, and whether they have any text.
-- If the chapters that they quote are all gone, their headings go too.
local function read_findings(doc)
  local blocks = own_blocks(doc)
  local without_headings = blocks:walk({
    Header = function()
      return {}
    end,
  })
  if pandoc.utils.stringify(without_headings):match("%S") then
    return blocks, true
  end
  return without_headings, false
end

-- Adds every chapter after the findings. In the PDF, the first starts a new page.
local function fill_single_document(doc)
  doc.blocks:walk({
    Header = function(heading)
      places.reserve(heading.identifier)
    end,
  })
  -- All chapters are read before any link is resolved, since a link may lead forwards.
  local entries = menu.entries(doc.meta)
  local chapters = entries:map(function(entry)
    return read_chapter(entry, doc.meta)
  end)
  local blocks, has_findings = read_findings(doc)
  local is_run_by_byhand = files.read("menu.yml") ~= nil
  if is_run_by_byhand and not ON_PAPER then
    save_findings(blocks)
  end
  if has_findings and #entries > 0 then
    blocks:insert(PAGE_BREAK)
  end
  for position, entry in ipairs(entries) do
    blocks:extend(links.resolve(chapters[position], doc.meta, entry.page))
  end
  doc.blocks = blocks
end

function Pandoc(doc)
  local page = menu.this_page()
  if doc.meta["one-document"] then
    fill_single_document(doc)
  elseif not menu.lists(doc.meta, page) then
    doc.blocks = pandoc.read(NOT_LISTED).blocks
  elseif menu.is_chapter(page) then
    local entry = menu.find(doc.meta, page)
    fill_page(doc, entry)
  else
    doc.blocks = own_blocks(doc)
  end
  return doc
end
