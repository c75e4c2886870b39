-- Lifts the formulas out of a text, and later puts them back, as JupyterLab does.
-- In between, a placeholder stands for each, so that Markdown leaves its * and _ alone.
local typeset = require("tex.typeset")

local formulas = {}

-- A placeholder is the formula's number between two characters that no script uses.
local PLACEHOLDER_FORMAT = "\u{E000}%d\u{E001}"
local PLACEHOLDER = "\u{E000}(%d+)\u{E001}"

-- Markdown takes one backslash for itself, so its brackets need two.
formulas.IN_MARKDOWN = {
  { opening = "$$", closing = "$$", kind = "DisplayMath" },
  { opening = "\\\\[", closing = "\\\\]", kind = "DisplayMath" },
  { opening = "\\\\(", closing = "\\\\)", kind = "InlineMath" },
  { opening = "$", closing = "$", kind = "InlineMath" },
}
formulas.IN_LATEX = {
  { opening = "$$", closing = "$$", kind = "DisplayMath" },
  { opening = "\\[", closing = "\\]", kind = "DisplayMath" },
  { opening = "\\(", closing = "\\)", kind = "InlineMath" },
  { opening = "$", closing = "$", kind = "InlineMath" },
}

-- Says whether a mark stands at a position in a text.
local function stands_at(text, position, mark)
  return text:sub(position, position + #mark - 1) == mark
end

-- Returns the position of the next closing mark outside braces, or nil if there is none.
-- No formula runs past a blank line, or into code.
local function find_closing(text, start, closing)
  local depth = 0
  local position = start
  while position <= #text do
    local character = text:sub(position, position)
    if character == "`" or text:match("^\n[ \t]*\n", position) then
      return nil
    elseif depth <= 0 and stands_at(text, position, closing) then
      return position
    elseif character == "{" then
      depth = depth + 1
    elseif character == "}" then
      depth = depth - 1
    elseif character == "\\" then
      position = position + 1 -- The next character is escaped.
    end
    position = position + 1
  end
end

-- Returns the formula between two delimiters that starts at a position, or nil.
local function delimited_at(text, position, delimiter)
  local start = position + #delimiter.opening
  local stop = find_closing(text, start, delimiter.closing)
  if not stop then
    return nil
  end
  -- In "$5 or $10", the second dollar sign starts a price and closes nothing.
  if delimiter.closing == "$" and text:match("^%s%$%d", stop - 1) then
    return nil
  end
  local tex = text:sub(start, stop - 1)
  return { kind = delimiter.kind, tex = tex, typed = delimiter.opening .. tex .. delimiter.closing }
end

-- Returns the formula from \begin{name} to \end{name} that starts at a position, or nil.
local function environment_at(text, position, name)
  local _, last = text:find("\\end{" .. name .. "}", position, true)
  if not last then
    return nil
  end
  local tex = text:sub(position, last)
  return { kind = "DisplayMath", tex = tex, typed = tex }
end

-- Returns the formula that starts at a position, or nil.
-- A formula has a `kind`, its `tex`, and the text that was `typed`, delimiters included.
local function formula_at(text, position, delimiters)
  local environment = text:match("^\\begin{(%a+%*?)}", position)
  if environment then
    return environment_at(text, position, environment)
  end
  for _, delimiter in ipairs(delimiters) do
    if stands_at(text, position, delimiter.opening) then
      return delimited_at(text, position, delimiter)
    end
  end
end

-- Returns the text from a position in which no formula can start:
-- a stretch of code, an escaped character, or else just one character.
local function verbatim_at(text, position)
  local fence = text:match("^`+", position) or text:match("^~~~+", position)
  if fence then
    local _, last = text:find(fence, position + #fence, true)
    return last and text:sub(position, last) or fence
  end
  return text:match("^\\.", position) or text:sub(position, position)
end

-- Returns a text with placeholders for its formulas, and the list of those formulas.
function formulas.lift(text, delimiters)
  local parts = pandoc.List()
  local lifted = pandoc.List()
  local position = 1
  while position <= #text do
    local ordinary = text:match("^[^$\\`~]+", position)
    local formula = not ordinary and formula_at(text, position, delimiters)
    if formula then
      lifted:insert(formula)
      parts:insert(PLACEHOLDER_FORMAT:format(#lifted))
      position = position + #formula.typed
    elseif stands_at(text, position, "\\\\$") then
      parts:insert("$") -- This is how Jupyter escapes a dollar sign.
      position = position + #"\\\\$"
    else
      local kept = ordinary or verbatim_at(text, position)
      parts:insert(kept)
      position = position + #kept
    end
  end
  return table.concat(parts), lifted
end

-- Returns a text with each placeholder replaced by what was typed there.
function formulas.restore_as_typed(text, lifted)
  local restored = text:gsub(PLACEHOLDER, function(number)
    return lifted[tonumber(number)].typed
  end)
  return restored
end

-- Returns the inlines of a word, with each placeholder in it replaced by its typeset formula.
local function restore_in_word(word, lifted, warn)
  local inlines = pandoc.Inlines({})
  local position = 1
  for start, number, after in word:gmatch("()" .. PLACEHOLDER .. "()") do
    inlines:insert(pandoc.Str(word:sub(position, start - 1)))
    inlines:insert(typeset.formula(lifted[tonumber(number)], warn))
    position = after
  end
  inlines:insert(pandoc.Str(word:sub(position)))
  return inlines
end

-- Returns blocks with their formulas put back: typeset in text, and as typed in code.
function formulas.restore(blocks, lifted, warn)
  if #lifted == 0 then
    return blocks
  end

  local function in_code(code)
    code.text = formulas.restore_as_typed(code.text, lifted)
    return code
  end

  local function in_text(word)
    if word.text:find(PLACEHOLDER) then
      return restore_in_word(word.text, lifted, warn), false -- False leaves the result unvisited.
    end
  end

  return blocks:walk({
    traverse = "topdown", -- This is reading order, so a macro is defined before it is used.
    Str = in_text,
    Code = in_code,
    CodeBlock = in_code,
    RawInline = in_code,
    RawBlock = in_code,
  })
end

return formulas
