-- Reads TeX into a list of tokens, and writes such a list back.
-- A token is a command such as "\alpha", a parameter such as "#1", or one character.
-- What stands in braces is a group, which is a list of its own inside the list.
local tokens = {}

local PATTERNS = { "^\\%a+", "^\\" .. utf8.charpattern, "^#%d", "^%s+", "^" .. utf8.charpattern }
local COMMENT = "^%%[^\n}]*\n"

-- Returns the text of the token that starts at a position.
local function token_at(tex, position)
  for _, pattern in ipairs(PATTERNS) do
    local token = tex:match(pattern, position)
    if token then
      return token
    end
  end
end

-- Says whether a token is a group.
function tokens.is_group(token)
  return type(token) == "table"
end

-- Returns the tokens of some TeX, without its comments. Raises if its braces do not pair up.
function tokens.read(tex)
  local open_groups = pandoc.List({ pandoc.List() })
  local position = 1
  while position <= #tex do
    local comment = tex:match(COMMENT, position)
    local token = comment or token_at(tex, position)
    local innermost = open_groups[#open_groups]
    if token == "{" then
      local group = pandoc.List()
      innermost:insert(group)
      open_groups:insert(group)
    elseif token == "}" then
      assert(#open_groups > 1, "a brace closes nothing")
      open_groups:remove()
    elseif comment or token:match("^%s") then
      innermost:insert(" ")
    else
      innermost:insert(token)
    end
    position = position + #token
  end
  assert(#open_groups == 1, "a brace is never closed")
  return open_groups[1]
end

-- Returns the TeX of a list of tokens.
function tokens.write(list)
  local parts = pandoc.List()
  local previous = ""
  for _, token in ipairs(list) do
    local text = token
    if tokens.is_group(token) then
      text = "{" .. tokens.write(token) .. "}"
    end
    -- Without a space, \lVert and x would run together into a command that does not exist.
    if previous:match("^\\%a") and text:match("^[%a\128-\255]") then
      parts:insert(" ")
    end
    parts:insert(text)
    previous = text
  end
  return table.concat(parts)
end

-- Removes the spaces at the front of a list.
local function skip_spaces(list)
  while list[1] == " " do
    list:remove(1)
  end
end

-- Removes a token from the front of a list if it is the expected one, and says whether it was.
function tokens.take_if(list, expected)
  skip_spaces(list)
  if list[1] ~= expected then
    return false
  end
  list:remove(1)
  return true
end

-- Removes and returns a command's argument: the tokens of a group, or else a single token.
function tokens.take_argument(list)
  skip_spaces(list)
  assert(#list > 0, "a command lacks an argument")
  local token = list:remove(1)
  if tokens.is_group(token) then
    return token
  end
  return pandoc.List({ token })
end

-- Removes and returns an argument in square brackets, or returns nil if there is none.
function tokens.take_optional_argument(list)
  if not tokens.take_if(list, "[") then
    return nil
  end
  local argument = pandoc.List()
  while list[1] ~= "]" do
    assert(#list > 0, "a square bracket is never closed")
    argument:insert(list:remove(1))
  end
  list:remove(1)
  return argument
end

-- Returns a copy of a pattern in which #1, #2 and so on are replaced by the arguments.
function tokens.substitute(pattern, arguments)
  local result = pandoc.List()
  for _, token in ipairs(pattern) do
    if tokens.is_group(token) then
      result:insert(tokens.substitute(token, arguments))
    else
      local number = tonumber(token:match("^#(%d)"))
      result:extend(arguments[number] or { token })
    end
  end
  return result
end

return tokens
