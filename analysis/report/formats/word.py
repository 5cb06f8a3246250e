"""Word, by the Pandoc inside Quarto.

Quarto itself nests each numbered table in another, which loses its alignment and its repeated header.
"""

import io
import re
import zipfile
from pathlib import Path

# List items would share the small type of table cells.
_FILTER = "function BulletList(list) return list:walk({Plain = function(p) return pandoc.Para(p.content) end}) end"
_FONT = '<w:rFonts w:ascii="Times New Roman" w:hAnsi="Times New Roman" w:cs="Times New Roman"/>'
_RULE = 'w:val="single" w:sz="6" w:color="000000"'
_STYLES = {  # what follows a style's name; sizes are in half points, and lengths in twentieths of a point
    "Normal": '<w:pPr><w:spacing w:after="80"/></w:pPr><w:rPr><w:sz w:val="21"/></w:rPr>',
    "Compact": '<w:basedOn w:val="Normal"/><w:pPr><w:spacing w:before="25" w:after="25"/></w:pPr>'
    '<w:rPr><w:sz w:val="16"/></w:rPr>',
    "Caption": '<w:basedOn w:val="Normal"/><w:pPr><w:spacing w:before="160" w:after="100"/></w:pPr>'
    '<w:rPr><w:sz w:val="19"/></w:rPr>',
    "CaptionedFigure": '<w:basedOn w:val="Normal"/><w:pPr><w:keepNext/><w:spacing w:before="240" w:after="0"/>'
    '<w:jc w:val="center"/></w:pPr>',
    "Table": f"<w:tblPr><w:tblBorders><w:top {_RULE}/><w:bottom {_RULE}/></w:tblBorders><w:tblCellMar>"
    '<w:left w:w="50" w:type="dxa"/><w:right w:w="50" w:type="dxa"/></w:tblCellMar></w:tblPr>'
    '<w:trPr><w:cantSplit/></w:trPr><w:tblStylePr w:type="firstRow"><w:tcPr>'
    f'<w:tcBorders><w:bottom {_RULE}/></w:tcBorders><w:vAlign w:val="bottom"/></w:tcPr></w:tblStylePr>',
}
_A4 = (
    '<w:sectPr><w:pgSz w:w="11906" w:h="16838"/><w:pgMar w:top="1247" w:right="1247" w:bottom="1247" w:left="1247" '
    'w:header="708" w:footer="708" w:gutter="0"/></w:sectPr>'
)


def _restyled(default: bytes) -> bytes:
    """Pandoc's reference document, with the page and the tables of the PDF."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(default)) as old, zipfile.ZipFile(buffer, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if name == "word/styles.xml":
                xml = re.sub("<w:rFonts [^>]*Theme[^>]*>", _FONT, content.decode())
                for style, body in _STYLES.items():
                    xml = re.sub(f'(?s)(w:styleId="{style}".*?<w:name [^>]*>).*?(?=</w:style>)', rf"\1{body}", xml)
                content = xml.encode()
            elif name == "word/document.xml":
                content = re.sub("(?s)(<w:sectPr.*)?</w:body>", f"{_A4}</w:body>", content.decode()).encode()
            new.writestr(name, content)
    return buffer.getvalue()


def prepare(folder: Path, qmd: bytes, reference: bytes) -> list[str]:
    """Write Pandoc's inputs, and give its arguments. Users' braces and quotes are escaped, so they match nothing."""
    text = re.sub(r"(?m)^: Continued \{tbl-.*$| \{#tbl-.*$", "", qmd.decode()).replace("\ntoc: true", "", 1)
    text = text.replace(' fig-alt="', ' alt="')
    (folder / "report.md").write_bytes(text.encode())
    (folder / "reference.docx").write_bytes(_restyled(reference))
    (folder / "lists.lua").write_text(_FILTER)
    return [
        *("report.md", "--from=markdown-smart", "--to=docx+native_numbering", "--output=report.docx"),
        *("--reference-doc=reference.docx", "--lua-filter=lists.lua", "--number-sections"),
        "--columns=1",  # so that every table takes its columns' widths from the text
    ]
