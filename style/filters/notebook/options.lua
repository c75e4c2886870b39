-- Reads a code cell's options, which are its leading `#| key: value` lines.
local options = {}

-- Returns a value without the quotes round it, or YAML's mark for a value of several lines.
local function unquote(value)
  local _, quoted = value:match("^([\"'])(.*)%1%s*$")
  if not quoted then
    return value:match("^[|>]?%s*(.-)%s*$")
  end
  local unescaped = quoted:gsub('\\([\\"])', "%1")
  return unescaped
end

-- Returns a cell's options as texts by their keys, and the code that follows them.
function options.split(source)
  local values = {}
  local code = source
  local last_key = nil
  while code:match("^#|") do
    local line, rest = code:match("^#| ?([^\n]*)\n?(.*)")
    local key, value = line:match("^([%w-]+): *(.*)")
    if key then
      values[key] = value
      last_key = key
    elseif last_key then
      -- A line with no key continues the value above it.
      values[last_key] = values[last_key] .. " " .. line:match("^%s*(.*)")
    end
    code = rest
  end
  for key, value in pairs(values) do
    values[key] = unquote(value)
  end
  return values, code
end

-- Returns the first word of a value in lower case, so that `False  # why` counts as false.
local function first_word(value)
  return (value or ""):match("^%a*"):lower()
end

-- Says whether an option is set to false.
function options.is_false(value)
  return first_word(value) == "false"
end

-- Says whether an option is set to true.
function options.is_true(value)
  return first_word(value) == "true"
end

return options
