-- Writes small pieces of Typst, the language that the PDF is set in.
local typst = {}

-- The width of the text in points: A4, less the margins of templates/typst-show.typ.
typst.TEXT_WIDTH = 482

-- Returns a text as a Typst string.
function typst.string(text)
  local escaped = text:gsub('[\\"]', "\\%0")
  return '"' .. escaped .. '"'
end

-- Returns an element's content inside a call such as `#align(center)`.
function typst.wrap_content(call, element)
  local opening = pandoc.RawInline("typst", call .. "[")
  local closing = pandoc.RawInline("typst", "];") -- The semicolon ends the call.
  if element.t == "Div" then
    opening = pandoc.RawBlock("typst", call .. "[")
    closing = pandoc.RawBlock("typst", "]")
  end
  local content = pandoc.List({ opening })
  content:extend(element.content)
  content:insert(closing)
  return content
end

return typst
