-- Writes a formula as Typst, and mends the cases that pandoc's translation gets wrong.
local formulas = {}

-- Respells \left\| and \left\lVert as \left\Vert, the only name by which these bars stretch.
local function let_bars_stretch(tex)
  for _, side in ipairs({ "\\left", "\\right" }) do
    tex = tex:gsub(side .. "%s*\\|", side .. "\\Vert ")
    tex = tex:gsub(side .. "%s*\\[lr]Vert", side .. "\\Vert")
  end
  return tex
end

-- Puts a gap between the columns of an array, which would otherwise touch.
local function separate_columns(tex)
  if tex:find("\\begin{array}") or tex:find("\\begin{matrix}") then
    tex = tex:gsub("([^\\])&", "%1& \\quad ")
  end
  return tex
end

-- Gives each vmatrix single bars and each Vmatrix double ones. Pandoc writes "||" for both.
local function mend_matrix_bars(code, tex)
  local next_letter = tex:gmatch("\\begin{([vV])matrix}")
  local mended = code:gsub('delim: "||"', function()
    if next_letter() == "V" then
      return 'delim: "‖"'
    end
    return 'delim: "|"'
  end)
  return mended
end

-- Writes the bars of a norm as brackets. Pandoc writes the relation "is parallel to",
-- which has spaces round it, and takes its indices above and below.
local function mend_norm_bars(code, tex)
  code = code:gsub("∥", "‖")
  if not tex:find("parallel") then
    code = code:gsub("%f[%w]parallel%f[%W]", "‖")
  end
  -- Typst would keep the spaces that pandoc writes on both sides of a bar.
  for _, bar in ipairs({ "\\|", "‖" }) do
    code = code:gsub("([^$\\]) " .. bar, "%1" .. bar)
    code = code:gsub(bar .. " %f[^$ ]", bar)
  end
  return code
end

-- Gives an empty root or fraction an empty text to hold. Typst refuses a missing argument.
local function fill_empty_arguments(code)
  code = code:gsub("sqrt%(%)", 'sqrt("")')
  code = code:gsub("%(, ", '("", ')
  code = code:gsub("frac%b()", function(fraction)
    local filled = fraction:gsub(", %)$", ', "")')
    return filled
  end)
  return code
end

-- Leaves a bracket such as \Bigg[ at its usual size. Scaled, it would print over the next line.
local function unscale_brackets(code)
  local unscaled = code:gsub("#scale%b()%[(\\?.-)%]([^%]])", "%1%2")
  return unscaled
end

-- Returns a formula as Typst. A comment after it names its cell,
-- so that if Typst refuses the formula, the line that it quotes says where to look.
function formulas.write(formula, place)
  local tex = separate_columns(let_bars_stretch(formula.text))
  local document = pandoc.Pandoc(pandoc.Math(formula.mathtype, tex))
  local code = pandoc.write(document, "typst", { wrap_text = "none" })
  code = code:gsub("%s+$", "")
  code = mend_matrix_bars(code, tex)
  code = mend_norm_bars(code, tex)
  code = fill_empty_arguments(code)
  code = unscale_brackets(code)
  local comment = place:gsub("%*", "")
  return pandoc.RawInline("typst", code .. "/* " .. comment .. " */")
end

return formulas
