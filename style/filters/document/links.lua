-- Points the links between chapters at pages of the site, or at places in the single document.
local addresses = require("project.addresses")
local menu = require("project.menu")
local places = require("document.places")

local links = {}

-- Says whether a link leads to a page that is not published.
local function is_to_absent_page(link, meta)
  local page = addresses.page_at(link.target)
  return page ~= nil and not menu.lists(meta, page)
end

-- Drops each block quote that points to a page which is not published.
function links.drop_dead_pointers(blocks, meta)
  local function drop_if_dead(quote)
    local is_dead = false
    quote:walk({
      Link = function(link)
        is_dead = is_dead or is_to_absent_page(link, meta)
      end,
    })
    if is_dead then
      return {}
    end
  end

  return blocks:walk({ BlockQuote = drop_if_dead })
end

-- Returns a link to another page of the site.
local function to_other_page(link, page)
  local section = addresses.section_at(link.target)
  link.target = addresses.of_page(page)
  if section ~= "" then
    link.target = link.target .. "#" .. addresses.encode(places.slug(section))
  end
  return link
end

-- Returns a link to a place in this document.
-- Typst stops at a link to a place that is not there, so such a link becomes its text.
local function to_place(link, page)
  local place = places.find(page, addresses.section_at(link.target))
  if not place then
    return link.content
  end
  return pandoc.Link(place.title or link.content, "#" .. place.id)
end

-- Returns the blocks with their links resolved.
-- `chapter` is the page that the blocks are from, or nil if they are not from a notebook.
function links.resolve(blocks, meta, chapter)
  local function resolve(link)
    local page = addresses.page_at(link.target)
    if is_to_absent_page(link, meta) then
      return link.content
    elseif page and meta["one-document"] then
      return to_place(link, page)
    elseif page then
      return to_other_page(link, page)
    elseif chapter and link.target:match("^#") then
      return to_place(link, chapter)
    end
  end

  return blocks:walk({ Link = resolve })
end

return links
