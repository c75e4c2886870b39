-- Reads colours from the `style` attribute of an HTML tag, for the PDF.
local colours = {}

local NAMED = {
  blue = "#0000d0",
  brown = "#a52a2a",
  gray = "#808080",
  green = "#007000",
  grey = "#808080",
  lightblue = "#add8e6",
  lightgreen = "#90ee90",
  navy = "#000080",
  orange = "#d07000",
  pink = "#ffc0cb",
  purple = "#800080",
  red = "#d00000",
  teal = "#008080",
  white = "#ffffff",
  yellow = "#ffff00",
}

-- Returns a colour of CSS in the form #rrggbb, or nil if it is not one that we know.
local function as_hex(colour)
  local red, green, blue = colour:match("^rgb%( *(%d+), *(%d+), *(%d+) *%)")
  if red then
    return ("#%02x%02x%02x"):format(red, green, blue)
  end
  local word = colour:match("^[#%w]*"):lower()
  local hue = word:gsub("^dark", "")
  return NAMED[hue] or word:match("^#%x%x%x%x%x%x$")
end

-- Returns the Typst colour that an element's style gives a property, or nil.
local function colour_of(element, wanted)
  local style = element.attributes.style or ""
  for property, value in style:gmatch("([%w-]+) *: *([^;]*)") do
    local hex = property == wanted and as_hex(value)
    if hex then
      return ('rgb("%s")'):format(hex)
    end
  end
  return nil
end

-- Returns the colour of an element's text, or nil.
function colours.text(element)
  return colour_of(element, "color")
end

-- Returns the colour of an element's background, or nil.
function colours.background(element)
  return colour_of(element, "background-color")
end

return colours
