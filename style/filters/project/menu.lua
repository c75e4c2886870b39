-- Reads `chapter-menu`, the list of pages in _quarto.yml.
-- A page is named by its file without the extension, such as index or notebooks/kmeans.
local files = require("project.files")

local menu = {}

local stringify = pandoc.utils.stringify
local entries = nil -- The menu is read once.

-- Returns the page that a value of `page` stands for.
-- Pandoc has read that value as Markdown, which turns Sam's into Sam’s and drops the stars
-- of *new*. So we look for the file whose name gives the same text when it is read that way.
local function page_named(value)
  local text = stringify(value)
  if not text:find("[^%w/_-]") and files.read(text .. ".ipynb") then
    return text
  end
  local folder = text:match("^notebooks/") or ""
  for _, file in ipairs(files.list(folder)) do
    local stem = file:match("^(.*)%.ipynb$") or file:match("^(.*)%.qmd$")
    if stem and stringify(pandoc.read(folder .. stem)) == text then
      return folder .. stem
    end
  end
  return text
end

-- Returns a value of `text` or `group` as inlines. Pandoc reads "1. Data" as a list.
local function as_label(value)
  if pandoc.utils.type(value) == "Blocks" then
    local plain = pandoc.write(pandoc.Pandoc(value), "plain")
    return pandoc.Inlines(plain:match("^(.-)%s*$"))
  end
  if type(value) == "boolean" then
    return pandoc.Inlines(tostring(value))
  end
  return pandoc.Inlines(value)
end

-- Returns the menu's entries in order. Each has a `page`, a `text`, and perhaps a `group`.
function menu.entries(meta)
  if entries then
    return entries
  end
  entries = pandoc.List()
  for _, listed in ipairs(meta["chapter-menu"] or {}) do
    entries:insert({
      page = page_named(listed.page),
      text = as_label(listed.text),
      group = listed.group and as_label(listed.group),
    })
  end
  return entries
end

-- Returns a page's entry and its position in the menu, or nil if it has none.
function menu.find(meta, page)
  return menu.entries(meta):find_if(function(entry)
    return entry.page == page
  end)
end

-- Says whether a page is published. The front page always is.
function menu.lists(meta, page)
  return page == "index" or menu.find(meta, page) ~= nil
end

-- Says whether a page is made from a notebook.
function menu.is_chapter(page)
  return page:match("^notebooks/") ~= nil
end

-- Returns the page that is being rendered.
function menu.this_page()
  local file = pandoc.path.filename(quarto.doc.input_file)
  local stem = pandoc.path.split_extension(file)
  if quarto.project.offset == ".." then
    return "notebooks/" .. stem
  end
  return stem
end

return menu
