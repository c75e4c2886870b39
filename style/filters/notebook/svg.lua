-- Turns a drawing in an <svg> tag into an image, which both a page and the PDF can show.
-- An image must be strict XML, whereas a browser forgives much inside HTML.
local svg = {}

-- A browser gives this many pixels to a drawing that names no size.
local DEFAULT_SIZE = { { "width", 300 }, { "height", 150 } }
local XML_ENTITIES = { amp = true, lt = true, gt = true, quot = true, apos = true }

-- Returns the last position of the <svg> element that starts at a position. It may hold others.
local function end_of_drawing(markup, start)
  local depth = 0
  for slash, attributes, after in markup:gmatch("<(/?)svg%f[%s/>]([^>]*)>()", start) do
    if slash == "/" then
      depth = depth - 1
    elseif not attributes:match("/$") then
      depth = depth + 1
    end
    if depth == 0 then
      return after - 1
    end
  end
  return #markup
end

-- Returns HTML in which each <svg> element is replaced by what `replace` makes of it.
function svg.replace_each(markup, replace)
  local parts = pandoc.List()
  local position = 1
  while true do
    local start = markup:find("<svg[%s/>]", position)
    if not start then
      break
    end
    local last = end_of_drawing(markup, start)
    parts:insert(markup:sub(position, start - 1))
    parts:insert(replace(markup:sub(start, last)))
    position = last + 1
  end
  parts:insert(markup:sub(position))
  return table.concat(parts)
end

-- Returns a tag with quotes round the value of each attribute.
local function quote_attributes(tag)
  local parts = pandoc.List()
  local position = 1
  while true do
    local before, start = tag:match("^([^=]*=%s*)()", position)
    if not before then
      break
    end
    -- A > inside quotes cuts the tag short, so the closing quote may be missing.
    local quoted = tag:match('^"[^"]*"?', start) or tag:match("^'[^']*'?", start)
    local value = quoted or tag:match("^[^%s/>]*", start)
    parts:insert(before)
    parts:insert(quoted or '"' .. value .. '"')
    position = start + #value
  end
  parts:insert(tag:sub(position))
  return table.concat(parts)
end

-- Returns what XML needs in place of an ampersand, the name after it, and any semicolon.
local function as_xml_entity(name, semicolon)
  local typed = "&" .. name .. semicolon
  if semicolon == ";" and (XML_ENTITIES[name] or name:match("^#")) then
    return typed
  end
  local meaning = pandoc.utils.stringify(pandoc.read(typed, "html"))
  local escaped = meaning:gsub("&", "&amp;")
  return escaped
end

-- Returns an <svg> tag with an attribute, unless it has one of that name.
local function with_default(tag, attribute, value)
  if tag:find("%s" .. attribute .. "%s*=") then
    return tag
  end
  return ('<svg %s="%s"'):format(attribute, value) .. tag:sub(#"<svg" + 1)
end

-- Returns an <svg> tag with the namespaces and the size that a page would have given it.
local function complete_opening_tag(tag)
  tag = with_default(tag, "xmlns", "http://www.w3.org/2000/svg")
  tag = with_default(tag, "xmlns:xlink", "http://www.w3.org/1999/xlink")
  for _, default in ipairs(DEFAULT_SIZE) do
    local side, pixels = table.unpack(default)
    -- An image has no page round it to take a percentage of.
    tag = tag:gsub("%s" .. side .. "=[\"'][%d.]+%%[\"']", "")
    if not tag:find("viewBox") then
      tag = with_default(tag, side, pixels)
    end
  end
  return tag
end

-- Returns a drawing as XML: with its namespaces, quoted attributes and only XML's entities.
local function as_xml(drawing)
  drawing = drawing:gsub("<%a[^>]*>", quote_attributes)
  drawing = drawing:gsub("&(#?%w*)(;?)", as_xml_entity)
  drawing = drawing:gsub("<svg[^>]*>", complete_opening_tag, 1)
  return drawing
end

-- Says whether each tag of a drawing is closed, and in the right order.
function svg.is_well_formed(drawing)
  local markup = drawing:gsub("<!%-%-.-%-%->", "")
  markup = markup:gsub("<!%[CDATA%[.-%]%]>", "")
  markup = markup:gsub('="[^"<]*"', "") -- The value of an attribute may hold a >.
  if markup:find("<[^%a/!?]") then
    return false
  end
  local open_tags = pandoc.List()
  for slash, name, attributes in markup:gmatch("<(/?)(%a[%w:._-]*)([^>]*)>") do
    if slash == "/" then
      if open_tags:remove() ~= name then
        return false
      end
    elseif not attributes:match("/$") then
      open_tags:insert(name)
    end
  end
  return #open_tags == 0
end

-- Returns an address that holds a drawing.
function svg.as_address(drawing)
  return pandoc.mediabag.make_data_uri("image/svg+xml", as_xml(drawing))
end

-- Returns an <img> tag that shows a drawing. The drawing's <title> describes it.
function svg.as_image_tag(drawing)
  local title = drawing:match("<title>([^<]*)</title>") or "A drawing"
  local description = title:gsub('"', "&quot;")
  return ('<img src="%s" alt="%s">'):format(svg.as_address(drawing), description)
end

return svg
