-- Drops each list item, table row or paragraph that quotes a chapter which is not listed.
-- shortcodes.lua leaves a span of the class "absent" in place of such a quotation.

-- Says whether some blocks are free of absent quotations.
local function is_whole(blocks)
  local whole = true
  pandoc.Blocks(blocks):walk({
    Span = function(span)
      if span.classes:includes("absent") then
        whole = false
      end
    end,
  })
  return whole
end

-- Says whether every cell of a table's row is whole.
local function is_whole_row(row)
  for _, cell in ipairs(row.cells) do
    if not is_whole(cell.contents) then
      return false
    end
  end
  return true
end

-- Keeps the items of a list that are whole.
local function drop_items(list)
  list.content = list.content:filter(is_whole)
  return list
end

-- Keeps the rows of a table that are whole.
local function drop_rows(grid)
  for _, part in ipairs(grid.bodies) do
    part.body = part.body:filter(is_whole_row)
  end
  return grid
end

-- Keeps a paragraph if it is whole.
local function drop_paragraph(paragraph)
  if not is_whole({ paragraph }) then
    return {}
  end
end

-- Says whether a block is a list with no items, or a table with no rows.
local function is_emptied(block)
  if block.t == "BulletList" then
    return #block.content == 0
  end
  if block.t == "Table" and #block.bodies > 0 then
    return #block.bodies[1].body == 0
  end
  return false
end

-- Drops each list or table that has lost everything, with the subheading over it.
local function drop_emptied(blocks)
  local kept = pandoc.Blocks({})
  for _, block in ipairs(blocks) do
    local previous = kept[#kept]
    if not is_emptied(block) then
      kept:insert(block)
    elseif previous and previous.t == "Header" and previous.level > 1 then
      kept:remove()
    end
  end
  return kept
end

-- Items and rows go first, since the paragraphs inside them show which are to go.
return {
  { BulletList = drop_items, Table = drop_rows },
  { Para = drop_paragraph },
  { Blocks = drop_emptied },
}
