-- Finishes a web page: its menu, its players, its scripts, and the boxes that scroll on a phone.
local addresses = require("project.addresses")
local files = require("project.files")
local menu = require("project.menu")

local stringify = pandoc.utils.stringify
-- A box that scrolls must be able to take the focus, so that a keyboard can scroll it.
local SCROLLING = { class = "scroll", tabindex = "0" }

local has_player = false

-- Returns what templates/page.html needs for a link to a menu entry, or nil for no entry.
local function link_to(entry)
  if not entry then
    return nil
  end
  return {
    text = entry.text,
    address = addresses.of_page(entry.page),
    ["search-index"] = addresses.of_file("style/search/" .. entry.page .. ".js"),
    current = entry.page == menu.this_page(),
  }
end

-- Says whether an entry starts a new group. One that names no group joins the one above it.
local function starts_group(entry, group_above)
  if not group_above then
    return true
  end
  return entry.group ~= nil and stringify(entry.group) ~= stringify(group_above.name or "")
end

-- Returns the menu's groups, each with the links to its pages.
local function menu_groups(meta)
  local groups = pandoc.List()
  for _, entry in ipairs(menu.entries(meta)) do
    local link = link_to(entry)
    if starts_group(entry, groups[#groups]) then
      groups:insert({ name = entry.group, address = link.address, pages = pandoc.List() })
    end
    local group = groups[#groups]
    group.pages:insert(link)
    group.current = group.current or link.current
  end
  return groups
end

-- Returns the address of the notebook that this page offers to download, if it has one.
local function own_notebook()
  local offer = files.read_downloads() or { chapters = {} }
  for _, chapter in ipairs(offer.chapters) do
    if chapter.page == menu.this_page() then
      return addresses.for_link("downloads/" .. chapter.file)
    end
  end
end

-- Sets the variables that templates/page.html makes the menu and the footer from.
local function fill_navigation(meta)
  meta["menu-groups"] = menu_groups(meta)
  meta["own-notebook"] = own_notebook()
  local entries = menu.entries(meta)
  local entry, position = menu.find(meta, menu.this_page())
  if entry then
    meta["previous-page"] = link_to(entries[position - 1])
    meta["next-page"] = link_to(entries[position + 1])
  end
end

-- Follows an image with the frames that are stored beside it, for web/player.js to play.
-- They go into the page itself, since a page on a disk may not fetch a file.
local function add_frames(image)
  if image.src:match("^data:") then
    return nil
  end
  local stem = image.src:match("(file/[^/]+)%.%a+$")
  local frames = stem and files.read(addresses.decode(stem) .. ".json")
  if not frames then
    return nil
  end
  has_player = true
  local escaped = frames:gsub("<", "\\u003c") -- A caption must not be able to close the script.
  local script = '<script type="application/json" class="frames">' .. escaped .. "</script>"
  return { image, pandoc.RawInline("html", script) }
end

-- Lets a printout scroll. A cell's code wraps instead.
local function scroll_printout(block)
  if not block.classes:includes("cell-code") then
    return pandoc.Div(block, SCROLLING)
  end
end

-- Lets a table scroll, and leaves the widths of its columns to the browser.
local function scroll_table(grid)
  grid.colspecs = grid.colspecs:map(function(column)
    local alignment = column[1]
    return { alignment }
  end)
  return pandoc.Div(grid, SCROLLING)
end

-- Lets a formula that has a line to itself scroll.
local function scroll_formula(formula)
  if formula.mathtype == "DisplayMath" then
    return pandoc.Span(formula, SCROLLING)
  end
end

-- Keeps each formula on one line with the punctuation after it, which browsers would not.
local function hold_punctuation(inlines)
  for position = #inlines - 1, 1, -1 do
    if inlines[position].t == "Math" and inlines[position + 1].t == "Str" then
      local punctuation = inlines:remove(position + 1)
      inlines[position] = pandoc.Span({ inlines[position], punctuation }, { class = "unbroken" })
    end
  end
  return inlines
end

-- Copies a script from web/ to the end of the page.
local function add_script(doc, name)
  local code = files.read("style/web/" .. name)
  doc.blocks:insert(pandoc.RawBlock("html", "<script>" .. code .. "</script>"))
end

function Pandoc(doc)
  if not quarto.doc.is_format("html") then
    return nil
  end
  doc.blocks = doc.blocks:walk({
    Image = add_frames,
    CodeBlock = scroll_printout,
    Table = scroll_table,
    Math = scroll_formula,
    Inlines = hold_punctuation,
  })
  if has_player then
    add_script(doc, "player.js")
  end
  add_script(doc, "page.js")
  if not doc.meta["one-document"] then
    fill_navigation(doc.meta)
    add_script(doc, "search.js")
  end
  return doc
end
