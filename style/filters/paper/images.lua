-- Chooses the size of an image in the PDF. All lengths are in points, unless named otherwise.
local typst = require("paper.typst")

local images = {}

local POINTS_PER_PIXEL = 0.75
local TALLEST = 560
local FIGURE_WIDTH = 288
local LOWEST_FIGURE = 110 -- A figure that would be lower than this is made wider.
local USUAL_SIZE = { width = 640, height = 480 } -- in pixels

-- Returns a picture's own width and height in pixels.
local function size_of(bytes)
  local is_known, size = pcall(pandoc.image.size, bytes)
  return is_known and size or USUAL_SIZE
end

-- Returns the width that an image's attributes ask for, or else its own.
local function asked_width(image, size)
  local style = ";" .. (image.attributes.style or "")
  local typed_width = image.attributes.width or style:match("; *width: *(.*)") or ""
  local number, percent_sign = typed_width:match("^([%d.]+)(%%?)")
  local width = tonumber(number)
  if width and percent_sign == "%" then
    return width / 100 * typst.TEXT_WIDTH
  elseif width then
    return width * POINTS_PER_PIXEL
  end
  local typed_height = image.attributes.height or ""
  local height = tonumber(typed_height:match("^[%d.]+")) or size.height
  return height * size.width / size.height * POINTS_PER_PIXEL
end

-- Returns the width at which an image fits on the page, or nil if it has no area.
-- Numbered figures share one width, so that the type in all of them has one size.
function images.width_for(image, bytes, is_figure)
  local size = size_of(bytes)
  if size.width <= 0 or size.height <= 0 then
    return nil
  end
  local aspect_ratio = size.width / size.height
  local width
  if is_figure then
    width = math.max(FIGURE_WIDTH, LOWEST_FIGURE * aspect_ratio)
  else
    width = asked_width(image, size)
  end
  return math.min(width, typst.TEXT_WIDTH, TALLEST * aspect_ratio)
end

return images
