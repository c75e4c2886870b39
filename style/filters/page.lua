-- Finishes a web page: its menu, its players, and what a keyboard needs.
local project = require("project")

-- Neighbouring entries of one `group`. An entry that names none joins the one above.
local function grouped(menu)
  local groups, text = pandoc.List(), pandoc.utils.stringify
  for _, entry in ipairs(menu) do
    local last = groups[#groups]
    if not last or entry.group and text(entry.group) ~= text(last.name or "") then
      last = { name = entry.group, first = entry.page, pages = pandoc.List() }
      groups:insert(last)
    end
    last.pages:insert(entry)
    last.current = last.current or entry.current
  end
  return groups
end

local function fill_menu(meta)
  local page, menu = project.this_page(), meta["chapter-menu"] or {}
  meta.root = pandoc.Inlines(quarto.project.offset .. "/")
  for position, entry in ipairs(menu) do
    if pandoc.utils.stringify(entry.page) == page then
      entry.current = true
      meta["previous-page"], meta["next-page"] = menu[position - 1], menu[position + 1]
    end
  end
  meta["menu-groups"] = grouped(menu)
  for _, chapter in ipairs((project.downloads() or {}).chapters or {}) do
    if chapter.page == page then meta["own-notebook"] = pandoc.Inlines(chapter.file) end
  end
end

local function script(file)
  return pandoc.RawBlock("html", "<script>" .. project.read(file) .. "</script>")
end

local has_player = false

-- Frames stored beside an image go into the page, since a page on a disk may not fetch.
local function add_frames(image)
  local stem = image.src:match("(file/[^/]+)%.%a+$")
  local frames = stem and project.read(stem .. ".json")
  if not frames then return nil end
  has_player = true
  local json = frames:gsub("<", "\\u003c")
  local script = '<script type="application/json" class="frames">' .. json .. "</script>"
  return { image, pandoc.RawInline("html", script) }
end

-- On a phone these scroll sideways in their own box, which must take the focus.
local SCROLL = { class = "scroll", tabindex = "0" }
local function scroll_block(block) return pandoc.Div(block, SCROLL) end
local function scroll_printout(block)
  if not block.classes:includes("cell-code") then return scroll_block(block) end -- code wraps
end
local function scroll_table(grid)
  -- Pandoc gives a long table equal columns. The browser sizes them better.
  grid.colspecs = grid.colspecs:map(function(column) return { column[1] } end)
  return scroll_block(grid)
end
local function scroll_math(math)
  if math.mathtype == "DisplayMath" then return pandoc.Span(math, SCROLL) end
end

-- Browsers would break a line between a formula and the comma after it.
local function hold_punctuation(inlines)
  for i = #inlines - 1, 1, -1 do
    if inlines[i].t == "Math" and inlines[i + 1].t == "Str" then
      inlines[i] = pandoc.Span({ inlines[i], inlines:remove(i + 1) }, { class = "unbroken" })
    end
  end
  return inlines
end

function Pandoc(doc)
  if not quarto.doc.is_format("html") then return nil end
  if not doc.meta["one-document"] then fill_menu(doc.meta) end
  doc = doc:walk({
    Image = add_frames, CodeBlock = scroll_printout, Table = scroll_table, Math = scroll_math,
    Inlines = hold_punctuation,
  })
  if has_player then doc.blocks:insert(script("style/web/player.js")) end
  doc.blocks:insert(script("style/web/page.js"))
  return doc
end
