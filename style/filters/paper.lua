-- Fits a notebook's cells on an A4 page.
local M = {}

local WIDTH, HEIGHT = 482, 560 -- points: the text, and the tallest image
local FIGURE, LOWEST = 312, 110 -- points: a numbered figure's width, unless it would be lower
local LETTER, PADDING = 4.9, 12 -- points, in a table
local LONGEST_WORD, COMFORTABLE = 40, 24 -- letters. typst-show.typ breaks longer words.
local FORMATS = { png = true, jpeg = true, gif = true, svg = true, webp = true }
local MEDIA = { iframe = true, video = true, audio = true, object = true, embed = true, canvas = true }
local EMOJI = "⌚⌛⛔✊✋✨❎❓❔❕❗➕➖➗⭐⭕" -- among the symbols. typst-show.typ redraws the commonest two.
local COLOURS = {
  red = "#d00000", green = "#007000", blue = "#0000d0", orange = "#d07000", purple = "#800080",
  yellow = "#ffff00", lightgreen = "#90ee90", lightblue = "#add8e6", pink = "#ffc0cb", white = "#ffffff",
  brown = "#a52a2a", gray = "#808080", grey = "#808080", teal = "#008080", navy = "#000080",
}

local function typst(code) return pandoc.RawBlock("typst", code) end
local function wrapped(call, part)
  local raw = part.t == "Div" and pandoc.RawBlock or pandoc.RawInline
  return pandoc.List({ raw("typst", call .. "[") }):extend(part.content):extend({ raw("typst", part.t == "Div" and "]" or "];") })
end

local function colour_in(style, property)
  style = style:gsub("rgb%( *(%d+), *(%d+), *(%d+) *%)", function(...) return ("#%02x%02x%02x"):format(...) end)
  local colour = (";" .. style):match(";%s*" .. property .. " *: *([#%w]+)") or ""
  colour = COLOURS[colour:lower()] or COLOURS[colour:lower():gsub("^dark", "")] or colour:match("^#%x%x%x%x%x%x$")
  return colour and ('rgb("%s")'):format(colour)
end

-- Typst has Latin, Greek, Cyrillic, punctuation and mathematics built in.
function M.needs_font(text)
  local found = pandoc.List()
  for _, code in utf8.codes(text, true) do
    local is_rare = (code > 0x52F and code < 0x1D00) or (code >= 0x2E80 and code < 0xE000) or code >= 0x1F000
      or (code >= 0x23E9 and code <= 0x23FA) or EMOJI:find(utf8.char(code), 1, true)
    if is_rare and #found < 12 and not found:includes(utf8.char(code)) then found:insert(utf8.char(code)) end
  end
  return #found > 0 and table.concat(found, " ")
end

function M.printout(text)
  return typst('#printout("' .. text:gsub('[\\"]', "\\%0") .. '")')
end

-- Typst reads files, and trusts their extensions.
function M.image(image, bytes, is_figure)
  local format = pandoc.image.format(bytes) or (bytes:find("<svg", 1, true) and "svg")
  if not FORMATS[format] then return nil end
  local is_known, size = pcall(pandoc.image.size, bytes)
  size = is_known and size or { width = 640, height = 480 }
  local typed, unit = (image.attributes.width or (";" .. (image.attributes.style or "")):match("; *width: *(.*)") or ""):match("^([%d.]+)(%%?)")
  local tall = tonumber((image.attributes.height or ""):match("^[%d.]+"))
  local pixels = tonumber(typed) or (tall or size.height) * size.width / size.height
  local width = is_figure and math.max(FIGURE, LOWEST * size.width / size.height)
    or unit == "%" and pixels * WIDTH / 100 or pixels * 0.75
  width = math.min(width, WIDTH, HEIGHT * size.width / size.height)
  image.attributes = { width = ("%.1fpt"):format(width) }
  image.src = "report_files/" .. pandoc.utils.sha1(bytes) .. "." .. format
  pandoc.system.make_directory("report_files", true)
  local file = assert(io.open(image.src, "wb"))
  file:write(bytes)
  file:close()
  return image
end

-- Rows of single cells. One that spans columns stands in each, in case the table is cut there.
local function unspanned(rows)
  local grid = rows:map(function() return {} end)
  for r, row in ipairs(rows) do
    local c = 1
    for _, cell in ipairs(row.cells) do
      local style = cell.attributes.style or ""
      local colours = { ["typst:fill"] = colour_in(style, "background%-color"), ["typst:text:fill"] = colour_in(style, "color") }
      while grid[r][c] do c = c + 1 end
      for below = r, math.min(r + cell.row_span - 1, #rows) do
        for beside = c, c + cell.col_span - 1 do
          grid[below][beside] = pandoc.Cell(below == r and cell.contents or {}, cell.alignment, 1, 1, colours)
          if beside > c then grid[below][beside].classes:insert("continued") end
        end
      end
    end
  end
  return grid
end

-- The points that a column needs to be read with ease, and to wrap no line at all.
local function column_widths(grid, c)
  local word, line = 1, 1
  for _, row in ipairs(grid) do
    local text = row[c] and pandoc.utils.stringify(row[c].contents) or ""
    line = math.max(line, utf8.len(text) or #text)
    for part in text:gmatch("%S+") do word = math.max(word, utf8.len(part) or #part) end
  end
  local body = 1
  for r = math.min(2, #grid), #grid do
    body = math.max(body, grid[r][c] and #pandoc.utils.stringify(grid[r][c].contents) or 0)
  end
  local least = math.min(math.max(word, math.min(body, line, COMFORTABLE)), LONGEST_WORD)
  return { least = least * LETTER + PADDING, most = line * LETTER + PADDING, number = c }
end

local function total(columns, kind)
  local sum = 0
  for _, column in ipairs(columns) do sum = sum + column[kind] end
  return sum
end

local function part_of(whole, grid, columns)
  local least, most, headings = total(columns, "least"), total(columns, "most"), #whole.head.rows
  local specs = columns:map(function(column)
    local width = column.least + (column.most - column.least) * (WIDTH - least) / (most - least)
    local alignment = whole.classes:includes("dataframe") and "AlignRight" or whole.colspecs[column.number][1]
    return { alignment, most > WIDTH and width / WIDTH or nil }
  end)
  local head, body = pandoc.List(), pandoc.List()
  for r, row in ipairs(grid) do
    local cells = columns:map(function(column, position)
      local cell = row[column.number] or pandoc.Cell({})
      local follows = position > 1 and columns[position - 1].number == column.number - 1
      return follows and cell.classes:includes("continued") and pandoc.Cell({}) or cell
    end)
    table.insert(r <= headings and head or body, pandoc.Row(cells))
  end
  local bodies = { { attr = pandoc.Attr(), body = body, head = {}, row_head_columns = 0 } }
  local attr = pandoc.Attr("", { "typst:no-figure" })
  return pandoc.Table({}, specs, pandoc.TableHead(head), bodies, pandoc.TableFoot(), attr)
end

-- A wide table goes on below in further tables, each led by the first column.
local function fitted(whole)
  local rows = pandoc.List(whole.head.rows):clone()
  for _, body in ipairs(whole.bodies) do rows:extend(body.head):extend(body.body) end
  local grid = unspanned(rows:extend(whole.foot.rows))
  if #grid == 0 or #whole.colspecs == 0 then return {} end
  local blocks, columns = pandoc.Blocks(whole.caption.long), pandoc.List({ column_widths(grid, 1) })
  for c = 2, #whole.colspecs do
    local column = column_widths(grid, c)
    if total(columns, "least") + column.least > WIDTH then
      blocks:insert(part_of(whole, grid, columns))
      columns = pandoc.List({ columns[1] })
    end
    columns:insert(column)
  end
  return blocks .. { part_of(whole, grid, columns) }
end

local function styled(part)
  local style = part.attributes.style or ""
  local colour = colour_in(style, "color")
  local side = style:match("align: *(%a+)") or part.attributes.align or part.classes:includes("centred") and "center"
  local is_aligned = side == "center" or side == "right"
  local background = part.t == "Span" and colour_in(style, "background%-color")
  if background then part.content = wrapped("#highlight(fill: " .. background .. ")", part) end
  if is_aligned and part.t ~= "Header" then part.content = wrapped("#align(" .. side .. ")", part) end
  if colour then part.content = wrapped("#text(fill: " .. colour .. ")", part) end
  return is_aligned and part.t == "Div" and part.identifier == "" and part.content or part -- whose box would shrink
end

-- Typst would set --option with a dash.
local function undashed(word)
  if word.text:find("%-%-") then return pandoc.RawInline("typst", '#"' .. word.text:gsub('[\\"]', "\\%0") .. '";') end
end

-- Mends what pandoc writes. Should Typst still refuse it, its message quotes the place.
local function formula(math, place)
  for _, side in ipairs({ "\\left", "\\right" }) do -- only this name for the bars lets them stretch
    math.text = math.text:gsub(side .. "%s*\\|", side .. "\\Vert "):gsub(side .. "%s*\\[lr]Vert", side .. "\\Vert")
  end
  local next_matrix = math.text:gmatch("\\begin{([vV])matrix}")
  local code = pandoc.write(pandoc.Pandoc(math), "typst", { wrap_text = "none" }):gsub("%s+$", "")
  code = code:gsub('delim: "||"', function() return next_matrix() == "V" and 'delim: "‖"' or 'delim: "|"' end)
  code = code:gsub("∥", "‖") -- a fence, and not "parallel", whose indices go above and below
  if not math.text:find("parallel") then code = code:gsub("%f[%w]parallel%f[%W]", "‖") end
  for _, bar in ipairs({ "\\|", "‖" }) do -- which would keep the spaces round it
    code = code:gsub("([^$\\]) " .. bar, "%1" .. bar):gsub(bar .. " %f[^$ ]", bar)
  end
  code = code:gsub("sqrt%(%)", 'sqrt("")'):gsub("%(, ", '("", '):gsub("(frac%b())", function(f) return (f:gsub(", %)$", ', "")')) end)
  code = code:gsub("#scale%b()%[(\\?.-)%]([^%]])", "%1%2") -- it would print over the next line
  return pandoc.RawInline("typst", code .. "/* " .. place:gsub("%*", "") .. " */")
end

-- `report` is told of what cannot be shown.
function M.adapt(blocks, place, report)
  local function raw(part)
    local tag = part.format == "html" and part.text:match("^<(%a+)")
    if MEDIA[tag] then
      report("the PDF cannot show its <" .. tag .. ">.")
      return pandoc.Emph("[Not shown on paper: " .. tag .. "]")
    end
  end
  return blocks:walk({ Str = undashed, Span = styled, Div = styled, Header = styled, RawInline = raw, RawBlock = raw })
    :walk({ Table = fitted })
    :walk({ Math = function(math) return formula(math, place) end })
end

return M
