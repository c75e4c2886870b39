-- Puts cover.txt in the metadata as plain text. YAML would read it as Markdown.
local paper, project = require("paper"), require("project")

local UNLABELLED = { author = true, course = true, date = true }

-- Punctuation goes by its code, out of reach of shortcodes and typographic dashes.
local function as_typed(text)
  local on_paper = quarto.doc.is_format("typst")
  local code = on_paper and "\\u{%x}" or "&#x%x;"
  text = text:gsub("[\"&'<>\\{}]", function(mark) return code:format(mark:byte()) end)
  local raw = on_paper and pandoc.RawInline("typst", '#"' .. text .. '"') or pandoc.RawInline("html", text)
  return pandoc.Inlines(raw)
end

function Meta(meta)
  local byline = pandoc.List()
  local cover = (project.read("cover.txt") or "title: Report"):gsub("^\u{FEFF}", "")
  for line in cover:gmatch("[^\r\n]+") do
    local key, value = line:match("^[ \t]*([^#: \t][^:]-)[ \t]*:[ \t]*(.-)[ \t]*$")
    if key and value ~= "" and key:lower() == "title" then
      meta["report-title"] = as_typed(value)
    elseif key and value ~= "" then
      byline:insert(as_typed(UNLABELLED[key:lower()] and value or key .. ": " .. value))
    end
  end
  local origin = project.read("origin.txt") -- from `byhand render`, for the hand-in
  if origin then byline:insert(as_typed(origin)) end
  local letter = quarto.doc.is_format("typst") and paper.needs_font((cover:gsub("\n[ \t]*#[^\n]*", "")))
  if letter then project.warn("cover.txt: check the PDF: " .. letter .. " needs a font on your system.") end
  meta.byline = #byline > 0 and byline or nil
  return meta
end
