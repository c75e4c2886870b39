-- Messages for the user. `byhand render` finds them in Quarto's log by their first word.
local terminal = {}

-- Prints a warning on one line.
function terminal.warn(text)
  local line = text:gsub("[ \t\r\n]+", " ")
  io.stderr:write("WARN: ", line, "\n")
end

-- Prints an error and stops the render, with no traceback.
function terminal.fail(text)
  io.stderr:write("ERROR: ", text, "\n")
  os.exit(1)
end

return terminal
