-- A Pandoc filter that gives Word its own numbered captions and cross-references.
-- Both are fields, so Word renumbers them after an edit (select all, then F9).

local targets = {} -- each caption's label and bookmark, by Quarto's identifier
local counts = { Table = 0, Figure = 0 }
local FIRST_BOOKMARK = 900000 -- above the numbers that Pandoc gives to its own bookmarks

local function xml(text)
  return pandoc.RawInline("openxml", text)
end

local function field(instruction, shown)
  return xml(table.concat({
    '<w:r><w:fldChar w:fldCharType="begin"/></w:r>',
    '<w:r><w:instrText xml:space="preserve"> ' .. instruction .. " </w:instrText></w:r>",
    '<w:r><w:fldChar w:fldCharType="separate"/></w:r>',
    "<w:r><w:t>" .. shown .. "</w:t></w:r>",
    '<w:r><w:fldChar w:fldCharType="end"/></w:r>',
  }))
end

-- The caption's text after a label such as "Table 3: ". `kind` is "Table" or "Figure".
local function labelled(kind, identifier, text)
  counts[kind] = counts[kind] + 1
  local bookmark = FIRST_BOOKMARK + counts.Table + counts.Figure
  targets[identifier] = { label = kind .. "\u{a0}" .. counts[kind], bookmark = "_Ref" .. bookmark }
  local label = pandoc.Inlines({
    xml(string.format('<w:bookmarkStart w:id="%d" w:name="_Ref%d"/>', bookmark, bookmark)),
    pandoc.Str(kind .. "\u{a0}"),
    field("SEQ " .. kind .. " \\* ARABIC", counts[kind]),
    xml(string.format('<w:bookmarkEnd w:id="%d"/>', bookmark)),
    pandoc.Str(": "),
  })
  return label .. text
end

-- Older versions of Pandoc leave a table's identifier at the end of its caption, as the text {#tbl-name}.
local function take_identifier(tbl, caption)
  local identifier = pandoc.utils.stringify(caption[#caption]):match("^{#(.+)}$")
  if identifier then
    caption:remove()
    return identifier
  end
  return tbl.identifier
end

local function number_table(tbl)
  if #tbl.caption.long == 0 then -- the further columns of a wide table
    return tbl
  end
  local caption = tbl.caption.long[1].content
  local identifier = take_identifier(tbl, caption)
  tbl.caption.long = { pandoc.Plain(labelled("Table", identifier, caption)) }
  tbl.identifier = ""
  return tbl
end

local function number_figure(figure)
  local caption = labelled("Figure", figure.identifier, figure.caption.long[1].content)
  figure.caption.long = { pandoc.Plain(caption) }
  return figure
end

-- Pandoc takes an image's caption for its alternative text.
local function describe_image(image)
  image.caption = { pandoc.Str(image.attributes["fig-alt"]) }
  return image
end

-- List items would otherwise share the small type of table cells.
local function loosen_list(list)
  return list:walk({
    Plain = function(item)
      return pandoc.Para(item.content)
    end,
  })
end

-- The appendix, which is the only section without a number, begins a page.
local function begin_appendix(heading)
  if heading.classes:includes("unnumbered") then
    return { pandoc.Para({ xml('<w:r><w:br w:type="page"/></w:r>') }), heading }
  end
end

-- To Pandoc, Quarto's reference @tbl-name is a citation.
local function resolve_reference(citation)
  local target = targets[citation.citations[1].id]
  return field("REF " .. target.bookmark .. " \\h", target.label)
end

return {
  { Table = number_table, Figure = number_figure, Image = describe_image, BulletList = loosen_list },
  { Cite = resolve_reference, Header = begin_appendix },
}
