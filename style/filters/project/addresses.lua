-- Turns the names of files and pages into the addresses that links use, and back.
local addresses = {}

local PAGE_FOLDERS = { ipynb = "notebooks/", qmd = "" }

-- Writes a name as an address: "task #1" becomes "task%20%231".
function addresses.encode(name)
  local address = name:gsub("[^A-Za-z0-9/._~-]", function(character)
    return ("%%%02X"):format(character:byte())
  end)
  return address
end

-- Undoes `encode`.
function addresses.decode(address)
  local name = address:gsub("%%(%x%x)", function(digits)
    return string.char(tonumber(digits, 16))
  end)
  return name
end

-- Returns the address of a file of the site, as seen from the page that is being rendered.
function addresses.of_file(name)
  local address = addresses.encode(name)
  if quarto.project.offset == ".." then
    return address:match("^notebooks/(.*)") or "../" .. address
  end
  return address
end

-- Returns the address of a file for a link's `href`, in a form that survives Quarto.
-- Quarto decodes every link once, so a percent sign in a name is encoded twice. It decodes a
-- link to a page or a notebook again unless a query follows, so an empty query is added.
function addresses.for_link(name)
  local address = addresses.of_file(name)
  if not name:find("[%%#?&+,;=@$]") then
    return address
  end
  return address:gsub("%%25", "%%2525") .. "?"
end

-- Returns the address of a page for a link's `href`.
function addresses.of_page(page)
  return addresses.for_link(page .. ".html")
end

-- Says whether an address starts with a scheme, such as https: or data:.
local function has_scheme(address)
  return address:match("^%a%a+:") ~= nil
end

-- Returns the file that an address in a notebook leads to, named from the project's folder.
-- Returns nil if it leads to the web, or to a place in the same notebook.
function addresses.file_at(address)
  if has_scheme(address) or address:match("^#") then
    return nil
  end
  local path = addresses.decode(address:match("^[^#?]*"))
  path = path:gsub("^%./", "")
  return path:match("^%.%./(.*)") or "notebooks/" .. path
end

-- Returns the page that an address leads to, or nil if it names no .ipynb or .qmd file.
function addresses.page_at(address)
  if has_scheme(address) or address:match("^downloads/") then
    return nil
  end
  local path = address:match("^[^#]*")
  local stem, extension = path:match("([^/]+)%.(%a+)$")
  local folder = PAGE_FOLDERS[extension]
  return folder and folder .. addresses.decode(stem)
end

-- Returns what follows the # of an address, which may be nothing.
function addresses.section_at(address)
  return addresses.decode(address:match("#(.*)") or "")
end

return addresses
