-- Expands macros: the commands that a notebook defines with \newcommand and its kind.
-- As in JupyterLab, a macro holds from the formula that defines it to the end of the notebook.
-- Pandoc can expand them too, but it joins text, so that \lVert#1 becomes \lVertx.
local SYNONYMS = require("tex.synonyms")
local tokens = require("tex.tokens")

local macros = {}

local MOST_TOKENS = 20000 -- A macro that calls itself would never end.

-- The macros by name. Each has a `body`, a `parameter_count`, and perhaps a `default`,
-- which makes its first argument optional.
local defined = {}
local tokens_expanded = 0

-- The functions below each take the tokens after a command, and remove those that they read.

-- Takes the name that is being defined.
local function take_name(pending)
  local name = tokens.write(tokens.take_argument(pending))
  return name:match("^%s*(.-)%s*$")
end

-- Takes `[2][default]{body}`, in which both square brackets are optional.
local function take_macro(pending)
  local count = tokens.take_optional_argument(pending) or { "0" }
  local default = tokens.take_optional_argument(pending)
  local body = tokens.take_argument(pending)
  return { parameter_count = tonumber(tokens.write(count)), default = default, body = body }
end

-- Reads `\newcommand{\norm}[1]{body}`.
local function define_command(pending)
  tokens.take_if(pending, "*")
  local name = take_name(pending)
  defined[name] = take_macro(pending)
end

-- Reads `\providecommand`, which leaves an earlier definition in place.
local function provide_command(pending)
  tokens.take_if(pending, "*")
  local name = take_name(pending)
  local macro = take_macro(pending)
  defined[name] = defined[name] or macro
end

-- Reads `\newenvironment{name}[1]{opening}{closing}`.
local function define_environment(pending)
  local name = take_name(pending)
  defined["\\begin{" .. name .. "}"] = take_macro(pending)
  defined["\\end{" .. name .. "}"] = { parameter_count = 0, body = tokens.take_argument(pending) }
end

-- Reads `\def\norm#1{body}`.
local function define_plainly(pending)
  local name = take_name(pending)
  local count = 0
  while tokens.take_if(pending, "#" .. (count + 1)) do
    count = count + 1
  end
  assert(tokens.is_group(pending[1]), "the parameters of \\def have text between them")
  defined[name] = { parameter_count = count, body = tokens.take_argument(pending) }
end

-- Reads `\let\new=\old`.
local function define_alias(pending)
  local name = take_name(pending)
  tokens.take_if(pending, "=")
  local old = tokens.take_argument(pending)
  defined[name] = defined[old[1]] or { parameter_count = 0, body = old }
end

-- Reads `\DeclareMathOperator*{\argmin}{arg\,min}`.
local function define_operator(pending)
  local body = pandoc.List({ "\\operatorname" })
  if tokens.take_if(pending, "*") then
    body:insert("*")
  end
  local name = take_name(pending)
  body:insert(tokens.take_argument(pending))
  defined[name] = { parameter_count = 0, body = body }
end

local DEFINERS = {
  ["\\newcommand"] = define_command,
  ["\\renewcommand"] = define_command,
  ["\\providecommand"] = provide_command,
  ["\\newenvironment"] = define_environment,
  ["\\renewenvironment"] = define_environment,
  ["\\def"] = define_plainly,
  ["\\gdef"] = define_plainly,
  ["\\let"] = define_alias,
  ["\\DeclareMathOperator"] = define_operator,
}

-- Returns the macro that a token calls, or nil. An environment's name is taken with it.
local function take_call(token, pending)
  local is_environment = token == "\\begin" or token == "\\end"
  if not is_environment then
    return defined[token]
  end
  local macro = defined[token .. tokens.write({ pending[1] })]
  if macro then
    pending:remove(1)
  end
  return macro
end

-- Takes a macro's arguments, and returns its body with them filled in.
local function apply(macro, pending)
  local arguments = pandoc.List()
  if macro.default then
    arguments:insert(tokens.take_optional_argument(pending) or macro.default)
  end
  while #arguments < macro.parameter_count do
    arguments:insert(tokens.take_argument(pending))
  end
  local replacement = tokens.substitute(macro.body, arguments)
  tokens_expanded = tokens_expanded + 1 + #tokens.write(replacement)
  assert(tokens_expanded < MOST_TOKENS, "a macro never ends")
  return replacement
end

-- Returns a list of tokens with its definitions recorded and removed, and its macros replaced.
local function expand(list)
  local pending = list:clone()
  local result = pandoc.List()
  while #pending > 0 do
    local token = pending:remove(1)
    local macro = take_call(token, pending)
    if tokens.is_group(token) then
      result:insert(expand(token))
    elseif DEFINERS[token] then
      DEFINERS[token](pending)
    elseif macro then
      -- The replacement is read next, since it may call other macros.
      local replacement = apply(macro, pending)
      pending = replacement .. pending
    else
      result:insert(token)
    end
  end
  return result
end

-- Expands the tokens of one formula. Raises if a definition or a call is malformed.
function macros.expand(list)
  tokens_expanded = 0
  return expand(list)
end

-- Forgets the macros of the previous notebook.
function macros.reset()
  defined = {}
  macros.expand(tokens.read(SYNONYMS))
end

return macros
