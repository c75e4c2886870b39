-- Rewrites the commands of plain TeX that take no arguments, but act on what stands round them:
-- {1 \over n} becomes {\frac{1}{n}}, and {\rm d} becomes {\mathrm{d}}.
-- Such a command reaches to the edges of its scope: its group, its cell of a matrix,
-- or the \left and \right that enclose it.
local tokens = require("tex.tokens")

local plain = {}

-- #1 is what stands before the command, and #2 what stands after it.
local INFIXES = {
  ["\\over"] = "\\frac{#1}{#2}",
  ["\\choose"] = "\\binom{#1}{#2}",
  ["\\atop"] = "\\substack{#1 \\\\ #2}",
  ["\\brack"] = "\\left[ \\substack{#1 \\\\ #2} \\right]",
  ["\\brace"] = "\\left\\{ \\substack{#1 \\\\ #2} \\right\\}",
}
local FONT_SWITCHES = {
  ["\\rm"] = "\\mathrm",
  ["\\bf"] = "\\mathbf",
  ["\\it"] = "\\mathit",
  ["\\mit"] = "\\mathit",
  ["\\sf"] = "\\mathsf",
  ["\\tt"] = "\\mathtt",
  ["\\cal"] = "\\mathcal",
  ["\\scr"] = "\\mathscr",
}
local DEPTH_CHANGES = { ["\\left"] = 1, ["\\begin"] = 1, ["\\right"] = -1, ["\\end"] = -1 }
local SEPARATORS = { ["&"] = true, ["\\\\"] = true, ["\\middle"] = true, ["\\hline"] = true }
-- These environments have a second argument, which describes their columns.
local WITH_COLUMNS = { array = true, alignat = true, ["alignat*"] = true, alignedat = true }

-- Returns the position of the token that bounds a command's scope, or one just outside the list.
-- `direction` is 1 to look forwards from the command, and -1 to look backwards.
local function boundary(list, command_position, direction)
  local depth = 0
  local position = command_position + direction
  while list[position] do
    local token = list[position]
    depth = depth + direction * (DEPTH_CHANGES[token] or 0)
    if depth < 0 or (depth == 0 and SEPARATORS[token]) then
      break
    end
    position = position + direction
  end
  return position
end

-- Returns the tokens from one position to another, both included.
local function slice(list, first, last)
  return pandoc.List(table.move(list, first, last, 1, {}))
end

-- Removes from the start of a scope the arguments of the token that opened it, and returns them.
local function take_opening_arguments(opening, scope)
  local before = scope:clone()
  if opening == "\\left" or opening == "\\middle" then
    tokens.take_argument(scope)
  elseif opening == "\\\\" then
    tokens.take_optional_argument(scope)
  elseif opening == "\\begin" then
    local name = tokens.write(tokens.take_argument(scope))
    if WITH_COLUMNS[name] then
      tokens.take_argument(scope)
    end
  end
  return slice(before, 1, #before - #scope)
end

-- Returns a list in which the infix command at a position is rewritten.
local function rewrite_infix(list, position)
  local opening = boundary(list, position, -1)
  local closing = boundary(list, position, 1)
  local above = slice(list, opening + 1, position - 1)
  local below = slice(list, position + 1, closing - 1)
  local opening_arguments = take_opening_arguments(list[opening], above)
  local pattern = tokens.read(INFIXES[list[position]])
  local rewritten = tokens.substitute(pattern, { above, below })
  return slice(list, 1, opening) .. opening_arguments .. rewritten .. slice(list, closing, #list)
end

-- Returns a list in which the font switch at a position is rewritten.
local function rewrite_font_switch(list, position)
  local closing = boundary(list, position, 1)
  local affected = slice(list, position + 1, closing - 1)
  local rewritten = pandoc.List({ FONT_SWITCHES[list[position]], affected })
  return slice(list, 1, position - 1) .. rewritten .. slice(list, closing, #list)
end

-- Rewrites each of some commands that stands in a list, outside its groups.
local function rewrite_each(list, commands, rewrite)
  local function is_command(token)
    return commands[token] ~= nil
  end

  while true do
    local command, position = list:find_if(is_command)
    if not command then
      return list
    end
    list = rewrite(list, position)
  end
end

-- Returns a list of tokens in which all such commands are rewritten, inside groups too.
function plain.rewrite(list)
  list = rewrite_each(list, INFIXES, rewrite_infix)
  list = rewrite_each(list, FONT_SWITCHES, rewrite_font_switch)
  return list:map(function(token)
    if tokens.is_group(token) then
      return plain.rewrite(token)
    end
    return token
  end)
end

return plain
