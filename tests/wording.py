"""What a section or a whole report says, as plain text."""

import re

import analysis
from analysis.report.document import Bullets, Paragraph, plain
from analysis.report.sections.offline_findings import findings_section


def words(section):
    """The section's paragraphs, and then its bullets."""
    texts = [block.text for block in section.blocks if isinstance(block, Paragraph)]
    texts += [item for block in section.blocks if isinstance(block, Bullets) for item in block.items]
    return plain(" ".join(texts))


def report_text(study, folder, **options):
    path = analysis.write_report(study, folder, jobs=1, **options).path
    return " ".join(re.sub("<[^>]+>", "", path.read_text("utf-8")).split())


def offline_findings(result):
    (sentences,) = [block.items for block in findings_section(result).blocks if isinstance(block, Bullets)]
    return " ".join(map(plain, sentences))
