-- Fits a table on the page. A wide one goes on below in further tables,
-- each led by the first column. Widths are in points.
local colours = require("paper.colours")
local typst = require("paper.typst")

local tables = {}

local LETTER_WIDTH = 4.9
local CELL_PADDING = 12
local LONGEST_WORD = 40 -- in letters. templates/typst-show.typ breaks longer words.
local COMFORTABLE_LINE = 24 -- in letters. Text that is no longer than this is not wrapped.

-- Returns a table's rows from top to bottom.
local function all_rows(whole)
  local rows = pandoc.List()
  rows:extend(whole.head.rows)
  for _, part in ipairs(whole.bodies) do
    rows:extend(part.head)
    rows:extend(part.body)
  end
  rows:extend(whole.foot.rows)
  return rows
end

-- Fills each square of the grid that a cell spans, starting from its top left one.
-- Its text stands in each of its columns, since the table may be cut between them.
local function spread(cell, grid, top, left)
  local attributes = {
    ["typst:fill"] = colours.background(cell),
    ["typst:text:fill"] = colours.text(cell),
  }
  local bottom = math.min(top + cell.row_span - 1, #grid)
  local right = left + cell.col_span - 1
  for row = top, bottom do
    local contents = row == top and cell.contents or {}
    for column = left, right do
      local single = pandoc.Cell(contents, cell.alignment, 1, 1, attributes)
      if column > left then
        single.classes:insert("continued")
      end
      grid[row][column] = single
    end
  end
end

-- Returns rows as a grid, in which grid[row][column] is a cell that spans nothing.
local function as_grid(rows)
  local grid = rows:map(function()
    return {}
  end)
  for row_number, row in ipairs(rows) do
    local column = 1
    for _, cell in ipairs(row.cells) do
      while grid[row_number][column] do
        column = column + 1
      end
      spread(cell, grid, row_number, column)
    end
  end
  return grid
end

-- Returns the number of letters in a text.
local function length(text)
  return utf8.len(text) or #text
end

-- Returns a column's `number`, the `least` width at which it is easy to read,
-- and the `most` that it can use, at which none of its lines wraps.
local function measure_column(grid, number)
  local longest_word = 1
  local longest_line = 1
  local longest_in_body = 1
  for row_number, row in ipairs(grid) do
    local cell = row[number]
    local text = cell and pandoc.utils.stringify(cell.contents) or ""
    longest_line = math.max(longest_line, length(text))
    if row_number > 1 or #grid == 1 then
      longest_in_body = math.max(longest_in_body, length(text))
    end
    for word in text:gmatch("%S+") do
      longest_word = math.max(longest_word, length(word))
    end
  end
  local unwrapped = math.min(longest_in_body, COMFORTABLE_LINE)
  local least_letters = math.min(math.max(longest_word, unwrapped), LONGEST_WORD)
  return {
    number = number,
    least = least_letters * LETTER_WIDTH + CELL_PADDING,
    most = longest_line * LETTER_WIDTH + CELL_PADDING,
  }
end

-- Returns the sum of some columns' "least" or "most" widths.
local function total(columns, which)
  local sum = 0
  for _, column in ipairs(columns) do
    sum = sum + column[which]
  end
  return sum
end

-- Returns a column's share of the page's width, or nil if no column needs to wrap.
-- Each gets its least width, and a part of the spare room in proportion to what it can use.
local function share_of_page(column, columns)
  local least = total(columns, "least")
  local most = total(columns, "most")
  if most <= typst.TEXT_WIDTH then
    return nil
  end
  local spare = typst.TEXT_WIDTH - least
  local extra = spare * (column.most - column.least) / (most - least)
  return (column.least + extra) / typst.TEXT_WIDTH
end

-- Returns a row of the grid, cut down to some columns. A spanning cell's text stands once.
local function row_of(cells, columns)
  local kept = pandoc.List()
  local previous_number = nil
  for _, column in ipairs(columns) do
    local cell = cells[column.number]
    local is_beside_previous = previous_number == column.number - 1
    if not cell or (is_beside_previous and cell.classes:includes("continued")) then
      cell = pandoc.Cell({})
    end
    kept:insert(cell)
    previous_number = column.number
  end
  return pandoc.Row(kept)
end

-- Returns a table that holds some columns of the whole one.
local function part_of(whole, grid, columns)
  local specifications = columns:map(function(column)
    local alignment = whole.colspecs[column.number][1]
    if whole.classes:includes("dataframe") then
      alignment = "AlignRight"
    end
    return { alignment, share_of_page(column, columns) }
  end)
  local heading_count = #whole.head.rows
  local head = pandoc.List()
  local body = pandoc.List()
  for row_number, cells in ipairs(grid) do
    local rows = row_number <= heading_count and head or body
    rows:insert(row_of(cells, columns))
  end
  local bodies = { { attr = pandoc.Attr(), body = body, head = {}, row_head_columns = 0 } }
  local attributes = pandoc.Attr("", { "typst:no-figure" })
  local foot = pandoc.TableFoot()
  return pandoc.Table({}, specifications, pandoc.TableHead(head), bodies, foot, attributes)
end

-- Returns the blocks that show a table: its caption, and one or more tables that fit.
function tables.fit(whole)
  local grid = as_grid(all_rows(whole))
  if #grid == 0 or #whole.colspecs == 0 then
    return {}
  end
  local blocks = pandoc.Blocks(whole.caption.long)
  local first_column = measure_column(grid, 1)
  local columns = pandoc.List({ first_column })
  for number = 2, #whole.colspecs do
    local column = measure_column(grid, number)
    if total(columns, "least") + column.least > typst.TEXT_WIDTH then
      blocks:insert(part_of(whole, grid, columns))
      columns = pandoc.List({ first_column })
    end
    columns:insert(column)
  end
  blocks:insert(part_of(whole, grid, columns))
  return blocks
end

return tables
