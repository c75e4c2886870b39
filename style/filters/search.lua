-- Lists a finished page's headings, terms and functions, for web/search.js to search.
-- Each page has an index file of its own, so rebuilding one page leaves the others right.
-- The file is a script, since a page on a disk may load nothing else.
local files = require("project.files")
local menu = require("project.menu")
local places = require("document.places")

local MOST_WORDS_IN_A_TERM = 4

local entries = pandoc.List()
local known_terms = {}

-- Returns the text of some inlines, with an ellipsis for each formula that needs TeX to be read.
local function text_of(inlines)
  local readable = inlines:walk({
    Math = function(formula)
      if formula.text:find("[\\^_{]") then
        return pandoc.Str("…")
      end
    end,
  })
  return pandoc.utils.stringify(readable)
end

-- Says whether bold words are a term. A result in bold is longer, or holds a number.
local function is_term(words)
  local _, word_count = words:gsub("[^ ]+", "")
  local has_number = words:find("^%d") or words:find(" %d")
  return word_count >= 1 and word_count <= MOST_WORDS_IN_A_TERM and not has_number
end

-- Returns the first sentence of a paragraph that holds a term, and what follows the term in it.
local function sentence_with(term, paragraph)
  local one_to_a_line = paragraph:gsub("([.?!]) ", "%1\n")
  for sentence in one_to_a_line:gmatch("[^\n]+") do
    local _, last = sentence:find(term, 1, true)
    if last then
      return sentence, sentence:sub(last + 1)
    end
  end
  return "", ""
end

-- Returns the abbreviation that follows a term, as in " (PCA)" or ", or WSS".
local function abbreviation_in(following)
  return following:match("^ %((%u[%w-]+)%)") or following:match("^,? or (%u%u+)")
end

-- Lists the terms that a paragraph is the first to put in bold, and gives each an id.
local function add_terms(paragraph)
  local function add_term(bold)
    local term = text_of(bold.content):gsub("[.:,]$", "")
    local key = pandoc.text.lower(term)
    if known_terms[key] or not is_term(term) then
      return nil
    end
    known_terms[key] = true
    local id = places.claim("term-" .. places.slug(term))
    local sentence, following = sentence_with(term, text_of(paragraph.content))
    local abbreviation = abbreviation_in(following)
    if abbreviation then
      known_terms[abbreviation:lower()] = true -- It needs no entry of its own if it is bold too.
    end
    entries:insert({
      kind = "term",
      name = term,
      abbreviation = abbreviation,
      context = sentence,
      id = id,
    })
    return pandoc.Span(bold, { id = id, class = "term" })
  end

  return paragraph:walk({ Strong = add_term })
end

-- Lists a heading.
local function add_heading(heading)
  entries:insert({ kind = "heading", name = text_of(heading.content), id = heading.identifier })
end

-- Returns the first line of the docstring of the definition that starts some code, if it has one.
local function summary_of(code)
  local body = code:match("^.-:\n(.*)") or ""
  local summary = body:match('^%s*r?"""%s*([^\n]*)')
  return summary and summary:match('^(.-)"*$')
end

-- Lists the functions and classes that a cell defines.
-- Pandoc gives each line of code the id of its block, followed by the line's number.
local function add_definitions(block)
  if not block.classes:includes("cell-code") then
    return nil
  end
  block.identifier = places.claim("code-" .. pandoc.utils.sha1(block.text):sub(1, 6))
  local line_number = 0
  for start, line in block.text:gmatch("()([^\n]*)") do
    line_number = line_number + 1
    local function_name = line:match("^def +([^ (%[]+)") or line:match("^async def +([^ (%[]+)")
    local class_name = line:match("^class +([^ (%[:]+)")
    if function_name or class_name then
      entries:insert({
        kind = function_name and "function" or "class",
        name = function_name or class_name,
        context = summary_of(block.text:sub(start)),
        id = block.identifier .. "-" .. line_number,
      })
    end
  end
  return block
end

-- Leaves an element and all inside it out of the index.
local function skip(element)
  return element, false
end

-- Skips the hidden blocks in which Quarto passes text to itself.
local function skip_if_hidden(div)
  if div.classes:includes("hidden") then
    return skip(div)
  end
end

-- Writes the page's index into the site. page.lua gives the menu its address.
local function write_index(page)
  local path = pandoc.path.join({ quarto.project.output_directory, "style/search", page .. ".js" })
  files.write(path, "addToSearch(" .. pandoc.json.encode(entries) .. ");\n")
end

function Pandoc(doc)
  local page = menu.this_page()
  local entry = menu.find(doc.meta, page)
  if doc.meta["one-document"] or not entry then
    return nil
  end
  local title = pandoc.utils.stringify(doc.meta.title or entry.text)
  local menu_text = pandoc.utils.stringify(entry.text)
  entries:insert({ kind = "page", name = title, abbreviation = menu_text, id = "" })
  doc.blocks = doc.blocks:walk({
    traverse = "topdown",
    Div = skip_if_hidden,
    Table = skip,
    Header = add_heading,
    Para = add_terms,
    Plain = add_terms,
    CodeBlock = add_definitions,
  })
  write_index(page)
  return doc
end
