-- Reads the values of a notebook's JSON.
local svg = require("notebook.svg")

local stored = {}

-- Returns a text, which a notebook may store as a list of lines, or leave out.
function stored.text(value)
  if type(value) == "table" then
    return table.concat(value)
  end
  return value or ""
end

-- Returns an address that holds a stored image. SVG is stored as text, and the rest in base 64.
function stored.image_address(media_type, value)
  local text = stored.text(value)
  if text:find("<", 1, true) then
    return svg.as_address(text)
  end
  if text:find("\n", 1, true) then
    text = text:gsub("%s", "")
  end
  return "data:" .. media_type .. ";base64," .. text
end

return stored
