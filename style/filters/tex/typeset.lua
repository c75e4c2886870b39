-- Turns a formula that JupyterLab can show into one that pandoc can write.
local macros = require("tex.macros")
local plain = require("tex.plain")
local tokens = require("tex.tokens")

local typeset = {}

-- Returns TeX that pandoc knows. Raises if the formula is malformed.
local function translate(tex)
  tex = tex:gsub("\n *>", "\n") -- In a Markdown quote, each line of a formula starts with >.
  tex = tex:gsub("\\tag%*", "\\tagstar")
  local list = plain.rewrite(macros.expand(tokens.read(tex)))
  local translated = tokens.write(list)
  -- Pandoc takes a line break only inside an environment.
  if list:includes("\\\\") and not list:includes("\\begin") then
    return "\\begin{gathered}" .. translated .. "\\end{gathered}"
  end
  return translated
end

-- Says whether pandoc can write a formula. If it cannot, it logs a message.
local function is_writable(formula)
  local messages = pandoc.log.silence(pandoc.write, pandoc.Pandoc(formula), "typst")
  return #messages == 0
end

-- Says whether some TeX has colours or the rules of a table, which pandoc drops.
local function has_decoration(tex)
  return tex:find("\\%a*color") or tex:find("\\hline") or tex:find("{array}{[^}]*|")
end

-- Returns the inline that shows a formula found by tex/formulas.lua.
-- `warn` is told of what cannot be shown.
function typeset.formula(formula, warn)
  local is_translated, tex = pcall(translate, formula.tex)
  if is_translated and not tex:match("%S") then
    return pandoc.Str("") -- The formula only defines macros.
  end
  local element = is_translated and pandoc.Math(formula.kind, tex)
  if not element or not is_writable(element) then
    warn("a formula is shown as it was typed, since it cannot be set: " .. formula.typed)
    return pandoc.Code(formula.typed)
  end
  if has_decoration(formula.tex) then
    warn("a formula is shown without its colours, or in the PDF without its rules.")
  end
  return element
end

return typeset
