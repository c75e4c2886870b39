-- A place is something that a link can lead to: a heading, a figure, or a labelled cell.
-- This module gives each an id that is unique in the document, and finds it again.
local places = {}

local stringify = pandoc.utils.stringify
local taken_ids = { contents = true, ["search-query"] = true } -- templates/page.html has these.
local places_by_page = {}
local figure_count = 0

-- Returns the id that a heading's text gives: "2. The Elbow" gives "the-elbow".
-- The bytes from 128 up are those of letters beyond ASCII.
function places.slug(text)
  local words = pandoc.text.lower(text):gsub("[^%w\128-\255 _.-]", "")
  local from_first_letter = words:match("[%a\128-\255].*") or "section"
  local slug = from_first_letter:gsub(" +", "-")
  return slug
end

-- Returns a name without its capitals and punctuation, so that all its spellings agree.
-- Jupyter writes #My-Heading where Quarto writes #my-heading.
local function key_of(name)
  local key = pandoc.text.lower(name):gsub("[%p%s]", "")
  return key
end

-- Keeps an id from being given to any place.
function places.reserve(id)
  taken_ids[id] = true
end

-- Reserves and returns the id that is wanted, or one like it if that is taken.
function places.claim(wanted)
  local id = wanted
  while taken_ids[id] do
    id = id .. "-1"
  end
  places.reserve(id)
  return id
end

-- Records a place under a name, unless an earlier place on the page has that name.
local function record(page, name, place)
  local known = places_by_page[page]
  local key = key_of(name)
  known[key] = known[key] or place
end

-- Numbers a figure in its caption, and records it under its label.
local function add_figure(figure, page)
  if not figure.classes:includes("numbered-figure") then
    return nil
  end
  figure_count = figure_count + 1
  local title = "Figure\u{A0}" .. figure_count
  local caption = pandoc.utils.blocks_to_inlines(figure.caption.long)
  local lead = #caption > 0 and title .. ": " or title
  figure.caption.long = { pandoc.Plain(pandoc.Inlines(lead) .. caption) }
  local label = figure.identifier
  if label ~= "" then
    figure.identifier = places.claim(label)
    record(page, label, { id = figure.identifier, title = title })
  end
  return figure
end

-- Gives a heading an id, and records it under that id and under its text.
local function add_heading(heading, page)
  local text = stringify(heading.content)
  local wanted = heading.identifier
  if wanted == "" then
    wanted = places.slug(text)
  end
  heading.identifier = places.claim(wanted)
  local place = { id = heading.identifier }
  record(page, "", place) -- A link to the page itself leads to its first heading.
  record(page, wanted, place)
  record(page, text, place)
  return heading
end

-- Records any other element that has an id.
local function add_labelled(part, page)
  local label = part.identifier
  if label == "" or part.classes:includes("numbered-figure") then
    return nil
  end
  part.identifier = places.claim(label)
  record(page, label, { id = part.identifier })
  return part
end

-- Returns a chapter's blocks with their ids and figure numbers filled in.
function places.add_all(blocks, page)
  local function on_this_page(add)
    return function(part)
      return add(part, page)
    end
  end

  places_by_page[page] = {}
  -- Figures go first, so that each keeps its label if an anchor in the text repeats it.
  local numbered = blocks:walk({ Figure = on_this_page(add_figure) })
  return numbered:walk({
    traverse = "topdown",
    Header = on_this_page(add_heading),
    Div = on_this_page(add_labelled),
    Span = on_this_page(add_labelled),
    Figure = on_this_page(add_labelled),
  })
end

-- Returns the place that a section of a page names, or nil if there is none.
-- A place has an `id`. A figure's also has a `title`, such as "Figure 3".
function places.find(page, section)
  local known = places_by_page[page] or {}
  return known[key_of(section)]
end

return places
