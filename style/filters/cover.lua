-- Puts cover.txt in the metadata as plain text. YAML would read it as Markdown.
local files = require("project.files")
local fonts = require("paper.fonts")
local terminal = require("project.terminal")

local ON_PAPER = quarto.doc.is_format("typst")
local BYTE_ORDER_MARK = "\u{FEFF}"
-- The values of these keys are shown alone. Any other is shown as "key: value".
-- Keep it in step with UNLABELLED in publish/config.py.
local UNLABELLED = { author = true, course = true, date = true }

-- Returns inlines that show a text exactly as it was typed.
-- Punctuation is written by its code, so that Quarto finds no shortcode in it.
local function as_typed(text)
  local code_format = ON_PAPER and "\\u{%x}" or "&#x%x;"
  local escaped = text:gsub("[\"&'<>\\{}]", function(mark)
    return code_format:format(mark:byte())
  end)
  if ON_PAPER then
    return pandoc.Inlines(pandoc.RawInline("typst", '#"' .. escaped .. '"'))
  end
  return pandoc.Inlines(pandoc.RawInline("html", escaped))
end

-- Returns the key and the value of each line of cover.txt that is filled in.
local function read_fields()
  local text = files.read("cover.txt") or "title: Report"
  text = text:gsub("^" .. BYTE_ORDER_MARK, "")
  local fields = pandoc.List()
  for line in text:gmatch("[^\r\n]+") do
    local key, value = line:match("^[ \t]*([^:]-)[ \t]*:[ \t]*(.-)[ \t]*$")
    local is_comment = line:match("^[ \t]*#")
    if key and key ~= "" and value ~= "" and not is_comment then
      fields:insert({ key = key, value = value })
    end
  end
  return fields
end

-- Warns if the cover has letters that the PDF's own fonts lack.
local function check_fonts(fields)
  local texts = fields:map(function(field)
    return field.key .. field.value
  end)
  local letters = fonts.missing_letters(table.concat(texts))
  if letters then
    terminal.warn("cover.txt: check the PDF: " .. letters .. " needs a font on your system.")
  end
end

function Meta(meta)
  local fields = read_fields()
  local byline = pandoc.List()
  for _, field in ipairs(fields) do
    local key = field.key:lower()
    if key == "title" then
      meta["report-title"] = as_typed(field.value)
    elseif UNLABELLED[key] then
      byline:insert(as_typed(field.value))
    else
      byline:insert(as_typed(field.key .. ": " .. field.value))
    end
  end
  -- For the hand-in, byhand writes a line on where the report came from.
  local origin = files.read("origin.txt")
  if origin then
    byline:insert(as_typed(origin))
  end
  if #byline > 0 then
    meta.byline = byline
  end
  if ON_PAPER then
    check_fonts(fields)
  end
  return meta
end
