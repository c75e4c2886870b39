-- Puts cover.txt in the metadata as plain text. YAML would read it as Markdown.
local project = require("project")

-- Punctuation goes by its code, out of reach of shortcodes and typographic dashes.
local function as_typed(text)
  local paper = quarto.doc.is_format("typst")
  local code = paper and "\\u{%x}" or "&#x%x;"
  text = text:gsub("[\"&'<>\\{}]", function(mark) return code:format(mark:byte()) end)
  local raw = paper and pandoc.RawInline("typst", '#"' .. text .. '"') or pandoc.RawInline("html", text)
  return pandoc.Inlines(raw)
end

function Meta(meta)
  local values, byline = {}, pandoc.List()
  local cover = (project.read("cover.txt") or ""):gsub("^\u{FEFF}", "")
  for line in cover:gmatch("[^\r\n]+") do
    local key, value = line:match("^[ \t]*(%a+)[ \t]*:[ \t]*(.-)[ \t]*$")
    if key and value ~= "" then values[key:lower()] = as_typed(value) end
  end
  for _, key in ipairs({ "author", "course", "date" }) do
    if values[key] then byline:insert(values[key]) end
  end
  meta["report-title"] = values.title
  meta.byline = #byline > 0 and byline or nil
  return meta
end
