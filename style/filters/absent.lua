-- Drops each list item, table row or paragraph that quotes a chapter which is not listed.
local function is_whole(part)
  local whole = true
  pandoc.Blocks(part):walk({ Span = function(span) whole = whole and not span.classes:includes("absent") end })
  return whole
end

local function whole_row(row)
  return #row.cells:filter(function(cell) return not is_whole(cell.contents) end) == 0
end

return {
  {
    BulletList = function(list)
      list.content = list.content:filter(is_whole)
      return list
    end,
    Table = function(grid)
      for _, body in ipairs(grid.bodies) do body.body = body.body:filter(whole_row) end
      return grid
    end,
  },
  { Para = function(para) if not is_whole({ para }) then return {} end end },
  -- A list or table that has lost everything goes, with the heading over it.
  {
    Blocks = function(blocks)
      for i = #blocks, 1, -1 do
        local block = blocks[i]
        local parts = block and (block.t == "BulletList" and block.content or block.t == "Table" and block.bodies[1] and block.bodies[1].body)
        if parts and #parts == 0 then
          blocks:remove(i)
          if i > 1 and blocks[i - 1].t == "Header" and blocks[i - 1].level > 1 then blocks:remove(i - 1) end
        end
      end
      return blocks
    end,
  },
}
