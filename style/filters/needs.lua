-- Keeps what is marked {needs="notebooks/kmeans"} only while that page is listed.
-- If the mark names several pages, any one of them will do.
local menu = require("project.menu")

function Pandoc(doc)
  local function keep_if_listed(part)
    local needs = part.attributes.needs
    if not needs then
      return nil
    end
    for page in needs:gmatch("%S+") do
      if menu.lists(doc.meta, page) then
        return part.content
      end
    end
    return {}
  end

  return doc:walk({ Span = keep_if_listed, Div = keep_if_listed })
end
