-- Puts the notebooks into their pages, or all into the single document, and links them.
-- It runs after Quarto's own filters, so that none takes a cell's text for its syntax.
local notebook, project = require("notebook"), require("project")

local on_paper = quarto.doc.is_format("typst")
local taken, figures = { contents = true }, 0
local places = {} -- by page, and then by `key`

-- Jupyter writes #My-Heading where Quarto writes #my-heading.
local function key(section) return (pandoc.text.lower(project.decoded(section)):gsub("[%p%s]", "")) end

local function slug(inlines)
  local words = pandoc.text.lower(pandoc.utils.stringify(inlines)):gsub("[^%w\128-\255 _.-]", "")
  return words:match("[%a\128-\255].*") and words:match("[%a\128-\255].*"):gsub(" +", "-") or "section"
end

-- Gives each place an id of its own, and each figure its number.
local function with_places(blocks, page)
  local function place(part)
    local wanted = part.identifier ~= "" and part.identifier or part.t == "Header" and slug(part.content)
    local found = { id = wanted }
    if part.classes:includes("numbered-figure") then
      figures = figures + 1
      found.name = "Figure\u{A0}" .. figures
      local caption = pandoc.utils.blocks_to_inlines(part.caption.long)
      part.caption.long = { pandoc.Plain(pandoc.Inlines(found.name .. (#caption > 0 and ": " or "")) .. caption) }
    end
    if not wanted then return part end
    while taken[found.id] do found.id = found.id .. "-1" end
    taken[found.id], part.identifier = true, found.id
    for _, name in ipairs({ "", wanted, part.t == "Header" and pandoc.utils.stringify(part.content) or "" }) do
      places[page][key(name)] = places[page][key(name)] or found
    end
    return part
  end
  places[page] = {}
  return blocks:walk({ traverse = "topdown", Header = place, Div = place, Span = place, Figure = place })
end

local function with_links(blocks, here, meta, is_own)
  local function is_absent(link)
    local page = project.destination(link)
    return page and not project.lists(meta, page)
  end
  return blocks:walk({
    -- A quoted pointer to another page says nothing once that page is gone. An author's may.
    BlockQuote = function(quote)
      local gone = false
      quote:walk({ Link = function(link) gone = gone or is_absent(link) end })
      if gone and not is_own then return {} end
    end,
  }):walk({
    Link = function(link)
      if is_absent(link) then return link.content end
      local page, section = project.destination(link)
      if page and not meta["one-document"] then
        link.target = link.target:gsub("%.%a+(#?[^./]*)$", function(tail) return ".html" .. tail:lower() end)
        return link
      end
      page, section = page or here, section or link.target:match("^#(.*)")
      if not (page and section) then return nil end
      -- Typst stops at a link to a place that is not there, as after renaming a section.
      local found = (places[page] or {})[key(section)]
      return found and pandoc.Link(found.name or link.content, "#" .. found.id) or link.content
    end,
  })
end

local function chapter(entry, meta)
  local page = pandoc.utils.stringify(entry.page)
  local blocks, is_own = notebook.read(page, entry.text, meta["one-document"])
  return { page = page, blocks = with_places(blocks, page), is_own = is_own }
end

-- For report.ipynb, where links to the chapters lead nowhere.
local function save_findings(blocks)
  if not project.read("menu.yml") then return end
  local function unwrap(part) return part.content end
  local plain = pandoc.Pandoc(blocks):walk({ Link = unwrap, Span = unwrap, Div = unwrap })
  local file = assert(io.open("findings.md", "wb"))
  file:write(pandoc.write(plain, "gfm-tex_math_gfm", { wrap_text = "none" }))
  file:close()
end

local function one_document(doc)
  doc.blocks:walk({ Header = function(header) taken[header.identifier] = true end })
  local chapters = pandoc.List(doc.meta["chapter-menu"] or {}):map(function(e) return chapter(e, doc.meta) end)
  doc.blocks = with_links(doc.blocks, nil, doc.meta)
  local headless = doc.blocks:walk({ Header = function() return {} end })
  local has_findings = pandoc.utils.stringify(headless):match("%S")
  doc.blocks = has_findings and doc.blocks or headless
  if not on_paper then save_findings(doc.blocks) end
  for position, each in ipairs(chapters) do
    if has_findings or position > 1 then doc.blocks:insert(pandoc.RawBlock("typst", "#pagebreak(weak: true)")) end
    doc.blocks:extend(with_links(each.blocks, each.page, doc.meta, each.is_own))
  end
  return doc
end

function Pandoc(doc)
  if doc.meta["one-document"] then return one_document(doc) end
  local page = project.this_page()
  local entry = project.lists(doc.meta, page)
  if not entry then
    doc.blocks = pandoc.read("`chapter-menu` in `_quarto.yml` does not list this page.").blocks
  elseif page:match("^notebooks/") then
    local this = chapter(entry, doc.meta)
    doc.blocks = with_links(this.blocks, page, doc.meta, this.is_own)
    local title = doc.blocks:remove(1)
    doc.meta.title, doc.meta.pagetitle = title.content, pandoc.utils.stringify(title.content)
    doc.blocks:insert(1, pandoc.Div({}, { id = title.identifier }))
  else
    doc.blocks = with_links(doc.blocks, nil, doc.meta)
  end
  return doc
end
