-- Finds the letters that Typst's own fonts lack.
-- They have Latin, Greek, Cyrillic, punctuation and mathematics.
local fonts = {}

local MOST_NAMED = 12
local MISSING_RANGES = {
  { first = 0x530, last = 0x1CFF }, -- Armenian, Hebrew, Arabic, and the scripts of South Asia
  { first = 0x23E9, last = 0x23FA }, -- the buttons of a media player, and clocks
  { first = 0x2E80, last = 0xDFFF }, -- Chinese, Japanese and Korean
  { first = 0x1F000, last = 0x10FFFF }, -- emoji
}
-- These emoji lie among symbols that the fonts do have.
-- templates/typst-show.typ redraws the commonest two, the tick and the cross.
local STRAY_EMOJI = "⌚⌛⛔✊✋✨❎❓❔❕❗➕➖➗⭐⭕"
local BEYOND_ASCII = "[\xC2-\xF4][\x80-\xBF]+"

-- Says whether the fonts lack a letter.
local function is_missing(letter)
  local code = utf8.codepoint(letter, 1, 1, true)
  for _, range in ipairs(MISSING_RANGES) do
    if range.first <= code and code <= range.last then
      return true
    end
  end
  return STRAY_EMOJI:find(letter, 1, true) ~= nil
end

-- Returns the first few letters of a text that the fonts lack, or nil if they lack none.
function fonts.missing_letters(text)
  local letters = pandoc.List()
  for letter in text:gmatch(BEYOND_ASCII) do
    if #letters < MOST_NAMED and is_missing(letter) and not letters:includes(letter) then
      letters:insert(letter)
    end
  end
  if #letters == 0 then
    return nil
  end
  return table.concat(letters, " ")
end

return fonts
