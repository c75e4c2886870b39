-- Keeps what is marked {needs="notebooks/kmeans"} only while that page is listed.
local project = require("project")

function Pandoc(doc)
  local function if_listed(part)
    if not part.attributes.needs then return nil end
    for page in part.attributes.needs:gmatch("%S+") do -- any one will do
      if project.lists(doc.meta, page) then return part.content end
    end
    return {}
  end
  return doc:walk({ Span = if_listed, Div = if_listed })
end
