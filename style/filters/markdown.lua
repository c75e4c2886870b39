-- Reads Markdown as JupyterLab does: formulas are lifted out, the rest becomes HTML, and
-- the HTML is what is shown. Pandoc's own Markdown differs in lists, TeX and much else.
local M = {}

local DIALECT = "commonmark+pipe_tables+strikeout+autolink_bare_uris+task_lists"
local OPEN, CLOSE = "\u{E000}", "\u{E001}" -- round the number of a formula
local PLACEHOLDER = OPEN .. "(%d+)" .. CLOSE
local DELIMITERS = {
  { "$$", "$$", "DisplayMath" },
  { "\\\\[", "\\\\]", "DisplayMath" },
  { "\\\\(", "\\\\)", "InlineMath" },
  { "$", "$", "InlineMath" },
}

-- Where `closing` next stands outside braces. No formula runs past a blank line, or into code.
local function closing_at(text, from, closing)
  local depth, at = 0, from
  while at <= #text and not text:match("^\n[ \t]*\n", at) and text:sub(at, at) ~= "`" do
    if depth <= 0 and text:sub(at, at + #closing - 1) == closing then return at end
    local character = text:sub(at, at)
    depth = depth + (character == "{" and 1 or character == "}" and -1 or 0)
    at = at + (character == "\\" and 2 or 1)
  end
end

-- The formula that starts here: its last position, its kind and its TeX.
local function formula_at(text, at)
  local environment = text:match("^\\begin{(%a+%*?)}", at)
  if environment then
    local _, last = text:find("\\end{" .. environment .. "}", at, true)
    return last, "DisplayMath", last and text:sub(at, last)
  end
  for _, delimiter in ipairs(DELIMITERS) do
    local opening, closing, kind = table.unpack(delimiter)
    if text:sub(at, at + #opening - 1) == opening then
      local stop = closing_at(text, at + #opening, closing)
      local is_price = stop and closing == "$" and text:match("^%s%$%d", stop - 1) -- $5 or $10
      if not stop or is_price then return nil end
      return stop + #closing - 1, kind, text:sub(at + #opening, stop - 1)
    end
  end
end

-- The last position of the code, or of the escaped character, that starts here.
local function verbatim_at(text, at)
  local fence = text:match("^`+", at) or text:match("^~~~+", at)
  if fence then return select(2, text:find(fence, at + #fence, true)) or at + #fence - 1 end
  return text:match("^\\.", at) and at + 1 or at
end

local function lift_formulas(text)
  local parts, formulas, from = {}, {}, 1
  for at in text:gmatch("()[$\\`~]") do
    if at >= from then
      local last, kind, tex = formula_at(text, at)
      if last then
        formulas[#formulas + 1] = { kind = kind, tex = tex, typed = text:sub(at, last) }
        parts[#parts + 1] = text:sub(from, at - 1) .. OPEN .. #formulas .. CLOSE
      else
        local is_dollar = text:match("^\\\\%$", at) -- Jupyter's way to write one
        last = is_dollar and at + 2 or verbatim_at(text, at)
        parts[#parts + 1] = is_dollar and text:sub(from, at - 1) .. "$" or text:sub(from, last)
      end
      from = last + 1
    end
  end
  return table.concat(parts) .. text:sub(from), formulas
end

local macros = "" -- as in JupyterLab, they hold from where they are defined
local DEFINITIONS = { "\\r?e?newcommand%*?%s*{?\\%a+}?[%[%]%d]*%b{}", "\\DeclareMathOperator%*?%b{}%b{}" }
local OLD_FONTS = { bf = "mathbf", rm = "mathrm", it = "mathit", cal = "mathcal" }

-- MathJax takes a few things that pandoc does not.
local function for_pandoc(tex)
  tex = tex:gsub("\n *>", "\n"):gsub("\\def(\\%a+)(%b{})", "\\newcommand{%1}%2")
  for _, pattern in ipairs(DEFINITIONS) do
    tex = tex:gsub(pattern, function(definition)
      macros = macros .. definition
      return ""
    end)
  end
  tex = tex:gsub("\\tag%*?{(.-)}", "\\qquad\\text{(%1)}"):gsub("\\textcolor%b{}", ""):gsub("\\color%b{}", "")
  tex = tex:gsub("\\[Ll]arge%f[%A]", ""):gsub("\\[Hh]uge%f[%A]", ""):gsub("\\small%f[%A]", "")
  tex = tex:gsub("{\\(%a+) ", function(font) return OLD_FONTS[font] and "\\" .. OLD_FONTS[font] .. "{" end)
  if quarto.doc.is_format("typst") and (tex:find("\\begin{array}") or tex:find("\\begin{matrix}")) then
    tex = tex:gsub("([^\\])&", "%1& \\quad ") -- or their columns would touch
  end
  if tex:find("\\\\") and not tex:find("\\begin") then tex = "\\begin{gathered}" .. tex .. "\\end{gathered}" end
  return tex:match("%S") and macros .. tex
end

local function as_math(formula, report)
  local tex = for_pandoc(formula.tex)
  if not tex then return pandoc.Str("") end
  if formula.tex:find("\\%a*color") or formula.tex:find("\\hline") or formula.tex:find("{array}{[^}]*|") then
    report("a formula is shown without its colours, or in the PDF without its rules.")
  end
  local math = pandoc.Math(formula.kind, tex)
  local faults = pandoc.log.silence(pandoc.write, pandoc.Pandoc(math), "typst")
  if #faults == 0 then return math end
  report("a formula is shown as it was typed, since it cannot be set: " .. formula.typed)
  return pandoc.Code(formula.typed)
end

local function restore_formulas(blocks, formulas, report)
  local function as_typed(text)
    return (text:gsub(PLACEHOLDER, function(number) return formulas[tonumber(number)].typed end))
  end
  local function verbatim(part)
    part.text = as_typed(part.text)
    return part
  end
  return blocks:walk({
    traverse = "topdown", -- in reading order, for the macros
    Code = verbatim, CodeBlock = verbatim, RawInline = verbatim, RawBlock = verbatim,
    Str = function(word)
      local inlines, from = pandoc.Inlines({}), 1
      for at, number, after in word.text:gmatch("()" .. PLACEHOLDER .. "()") do
        inlines:extend({ pandoc.Str(word.text:sub(from, at - 1)), as_math(formulas[tonumber(number)], report) })
        from = after
      end
      if from > 1 then return inlines .. { pandoc.Str(word.text:sub(from)) }, false end
    end,
  })
end

-- Pandoc drops a style sheet, and with it the colours of a styled DataFrame.
local function with_inline_styles(html)
  local styles = {}
  for ids, style in html:gmatch("(#T_[^{}<]*){([^}]*)}") do
    for id in ids:gmatch("#([%w_]+)") do styles[id] = (styles[id] or "") .. style:gsub('[%s"]+', " ") end
  end
  return (html:gsub(' id="(T_[%w_]+)"', function(id) return styles[id] and ' style="' .. styles[id] .. '"' or "" end))
end

function M.from_html(html)
  html = with_inline_styles(html)
  -- Pandoc has no element for these two, and would drop what they say.
  html = html:gsub("<center>", '<span class="centred">'):gsub("</center>", "</span>")
  html = html:gsub("<font[^>]- color *= *[\"']?([#%w]+)[^>]*>", '<span style="color:%1">'):gsub("</font>", "</span>")
  html = html:gsub("<p ([^>]*)>(.-)</p>", "<div %1><p>%2</p></div>") -- nor attributes for a paragraph
  return pandoc.read(html, "html+raw_html-auto_identifiers").blocks
end

-- `report` is told of what cannot be shown.
function M.read(text, report)
  local rest, formulas = lift_formulas(text:gsub("\r\n", "\n") .. "\n")
  -- A table may start right under a line of text.
  rest = rest:gsub("([^\n])\n([^\n]*|[^\n]*\n[ |:]*%-[ :-]*|[ |:-]*\n)", "%1\n\n%2")
  local options = { wrap_text = "none", highlight_method = "none" }
  local html = pandoc.write(pandoc.read(rest, DIALECT), "html", options)
  -- JupyterLab runs no script in Markdown, and takes no style sheet from it.
  html = html:gsub("<script.-</script>", ""):gsub("<style.-</style>", "")
  return restore_formulas(M.from_html(html), formulas, report)
end

return M
