"""What could identify a person: addresses in a text, and columns of identifiers."""

import re
from collections.abc import Collection, Iterable

from analysis.readers.table import Column, fold

REMOVED = "[removed]"

_EMAIL = r"(?<![\w.+-])[\w.+-]+ ?(@|[(\[]at[)\]]) ?[\w-]+(\.[\w-]+)+"
_HANDLE = r"(?<!\w)@\w[\w.]{2,}+(?!\()"  # but no spreadsheet's @SUM(A1)
_WEB_ADDRESS = r"(https?://|www\.)\S+|(?<![\w.-])[\w-]+(\.[\w-]+)*\.[a-z]{2,}/\S+"
_IP_VERSION_4 = r"\b\d{1,3}(\.\d{1,3}){3}\b"
_IP_VERSION_6 = r"\b([0-9a-f]{0,4}:){3,7}[0-9a-f]{1,4}\b"
_SPAN_OF_YEARS = r"(19|20)\d\d ?[-–/] ?(19|20)\d\d\b"
_PHONE_NUMBER = rf"(?<!\d)(?!{_SPAN_OF_YEARS})\+?\(?\d([ ()./–‑-]{{0,3}}\d){{6,}}"  # seven digits or more
_ONLINE = "|".join([_EMAIL, _WEB_ADDRESS, _IP_VERSION_4])
_ADDRESS = re.compile("|".join([_ONLINE, _HANDLE, _IP_VERSION_6, _PHONE_NUMBER]), re.IGNORECASE)
# A category such as "50 000 - 75 000" has the digits of a phone number, so there a stricter pattern serves.
_ADDRESS_AS_CATEGORY = re.compile(
    rf"{_ONLINE}|^(\+|0|\(\d)[\d ()./-]{{8,}}$|^\d{{3}}[-. ]\d{{3}}[-. ]\d{{4}}$", re.IGNORECASE
)
_LETTER = r"[^\W_\u0e00-\U0010ffff]"  # or digit, of a script that puts spaces between words
_DATE = re.compile(r"\d\d[./-]\d\d[./-]\d{2,4}")

_IDENTIFYING_WORDS = (
    "id|pid|uid|uuid|ip|zip|zipcode|postcode|phone|telephone|e?mail|address|(first|last|full|user|sur)?name"
)
_IDENTIFYING_HEADER = re.compile(rf"(^|[^a-z])({_IDENTIFYING_WORDS})([ _]?(number|code|no))?$")
_FEW_VALUES = 20  # a column with no more is a grouping, whatever its name
_FEWEST_TO_JUDGE = 20  # values, before their pattern alone shows an identifier


def is_address(category: str) -> bool:
    """Whether a category is, or holds, an e-mail, web or IP address or a phone number."""
    return bool(_ADDRESS_AS_CATEGORY.search(category)) and not _DATE.fullmatch(category)


def has_identifying_name(header: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header)  # as in workerId
    return bool(_IDENTIFYING_HEADER.search(words.lower()))


def numbers_people(values: Collection[str]) -> bool:
    """Whether the values are a running number, or long numbers of one length, with none repeated."""
    if len(values) < _FEWEST_TO_JUDGE or not all(value.isdecimal() and len(value) < 30 for value in values):
        return False
    numbers = set(map(int, values))
    lengths = set(map(len, values))
    is_running = max(numbers) - min(numbers) < 2 * len(numbers)
    return len(numbers) == len(values) and (is_running or (len(lengths) == 1 and min(lengths) >= 7))


def identifies_people(column: Column) -> bool:
    """By its values, or by its name if it also has many different ones."""
    counts = column.counts
    if has_identifying_name(column.name) and len(counts) > min(_FEW_VALUES, counts.total() / 2):
        return True
    if len(counts) == counts.total() and numbers_people(counts):
        return True
    commonest = [text for text, _ in counts.most_common(50)]
    return 2 * sum(map(is_address, commonest)) > len(commonest)


def masked(categories: Iterable[str], participants: Collection[str]) -> tuple[str, ...]:
    """A feature's categories, with a number in place of any address or participant. `participants` are folded."""
    return tuple(
        f"hidden {number}" if is_address(name) or (is_recognisable(name) and fold(name) in participants) else name
        for number, name in enumerate(categories, start=1)
    )


def is_recognisable(identifier: str) -> bool:
    """In a text, a short number is more likely a rating or a count, and one or two letters a word."""
    if identifier.isdigit():
        return len(identifier) >= 4
    return len(identifier) >= (3 if identifier.isascii() else 2)  # a Chinese name may have two characters


def _pattern(identifier: str) -> str:
    """A plain word or a short code counts only as a whole word. A long code counts inside one too."""
    inside_words = len(identifier) >= 8 and not identifier.isalpha()
    escaped = re.escape(identifier)
    return escaped if inside_words else rf"(?<!{_LETTER}){escaped}(?!{_LETTER})"


def without_identifiers(texts: Collection[str], identifiers: Iterable[str]) -> list[str]:
    """The texts with "[removed]" in place of each address, phone number and listed identifier."""
    everything = "\n".join(texts).lower()
    present = [name for name in identifiers if is_recognisable(name) and name.lower() in everything]
    patterns = [_pattern(name) for name in sorted(present, key=len, reverse=True)]
    anything = re.compile("|".join([_ADDRESS.pattern, *patterns]), re.IGNORECASE)
    return [anything.sub(REMOVED, text) for text in texts]
