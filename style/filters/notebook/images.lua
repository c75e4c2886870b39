-- Finds the picture behind each image of a cell, and puts it where the output needs it.
local addresses = require("project.addresses")
local files = require("project.files")
local paper_images = require("paper.images")
local stored = require("notebook.stored")
local svg = require("notebook.svg")

local images = {}

local ON_PAPER = quarto.doc.is_format("typst")
-- Typst and every browser can show these.
local FORMATS = { png = true, jpeg = true, gif = true, svg = true, webp = true }

-- Returns the address of an image. For one that was pasted into the cell, that holds its bytes.
local function address_of(image, cell)
  local name = addresses.decode(image.src:match("^attachment:(.*)") or "")
  local attachment = cell.attachments[name]
  if not attachment then
    return image.src
  end
  local media_type, value = next(attachment)
  return stored.image_address(media_type, value)
end

-- Returns the bytes that an address holds or leads to, or nil if there are none.
local function bytes_at(address)
  if address:match("^data:") then
    local is_read, _, bytes = pcall(pandoc.mediabag.fetch, address)
    return is_read and bytes or nil
  end
  local name = addresses.file_at(address)
  return name and files.read(name)
end

-- Returns the format that some bytes are in, such as "png", or nil if it is unknown.
local function format_of(bytes)
  local format = pandoc.image.format(bytes)
  if not format and bytes:find("<svg", 1, true) then
    return "svg"
  end
  return format
end

-- Writes a picture beside the single document, and returns its address.
-- Typst reads only files, and trusts their extensions. For the single web page, Quarto
-- embeds a file much faster than it reads through an address that holds the same bytes.
local function save(bytes, format)
  local name = "report_files/" .. pandoc.utils.sha1(bytes) .. "." .. format
  files.write(name, bytes)
  return name
end

-- Warns that an image is left out, and returns a note that says so.
local function left_out(image, cell, cause)
  local name = image.src:match("^data:") and "in this cell" or image.src
  cell.warn("the image " .. name .. " is left out: " .. cause)
  return pandoc.Emph(pandoc.Inlines("[Image not shown] ") .. image.caption)
end

-- Returns an image for the PDF.
local function on_paper(image, cell, bytes, format)
  if not FORMATS[format] then
    return left_out(image, cell, "the PDF cannot show its format. Save it as PNG.")
  end
  if format == "svg" and bytes:find("<foreignObject", 1, true) then
    cell.warn("the PDF cannot show the HTML inside a drawing.")
  end
  local width = paper_images.width_for(image, bytes, cell.is_figure)
  if not width then
    return left_out(image, cell, "its width or its height is zero.")
  end
  image.attributes = { width = ("%.1fpt"):format(width) }
  image.src = save(bytes, format)
  return image
end

-- Returns an image for the single web page, which lies in the project's folder.
local function in_single_page(image, bytes, format)
  local name = addresses.file_at(image.src)
  if name then
    image.src = addresses.encode(name)
  elseif FORMATS[format] then
    image.src = save(bytes, format)
  end
  return image
end

-- Returns an image that is on the web. A page links to it, so that a render needs no network.
local function from_the_web(image, cell)
  if ON_PAPER then
    return left_out(image, cell, "the PDF cannot show it from the web. Save it in file/.")
  end
  image.attributes["data-external"] = "1"
  return image
end

-- Returns an image as the output can show it, or a note in its place.
function images.place(image, cell)
  image.src = address_of(image, cell)
  if image.src:match("^https?:") then
    return from_the_web(image, cell)
  end
  local bytes = bytes_at(image.src)
  if not bytes then
    return left_out(image, cell, "it is missing, or private.")
  end
  local format = format_of(bytes)
  if format == "svg" and not svg.is_well_formed(bytes) then
    return left_out(image, cell, "a tag in its SVG is not closed.")
  elseif ON_PAPER then
    return on_paper(image, cell, bytes, format)
  elseif cell.is_in_single_document then
    return in_single_page(image, bytes, format)
  end
  return image
end

return images
