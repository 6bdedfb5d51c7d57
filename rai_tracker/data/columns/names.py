"""What a column's name suggests."""

import re
import unicodedata
from functools import lru_cache

PERSON = (
    "customer|cust|client|patient|person|user|member|employee|emp|student|respondent|participant|applicant|donor|guest"
    "|visitor|player|buyer|shopper|passenger|subscriber|learner|individual|cardholder|kunden?|cliente|paciente"
)
_TRAITS = re.compile(
    r"sex[eo]?|sesso|sexual\w*|gender|genero|geschlecht|(fe)?male|rac(e|ial)|raza|ethni\w+|raceeth\w*|hispanic|caste"
    r"|indigenous|religio\w+|faith|disab(led|ility|ilities)|handicap\w+|nationalit\w+|citizenship|riagendr|ridreth"
    r"|geslacht|kon|køn|kjønn|płec|pohlavi|cinsiyet|пол|性别|性別"
)
_SENSITIVE = re.compile(
    rf"{_TRAITS.pattern}|age|agegroup|alter|edad|birth\w*|dob|born|disab\w+|handicap|marital|married|pregnan\w+"
    r"|native|citizen|immigra\w+|migrant|foreign|veteran"
)
_AROUND_TRAITS = re.compile(
    r"what|which|is|are|your|you|of|at|the|or|and|has|birth|assigned|biological|legal|self|reported|q|f|m|code|cd|cat"
    r"|category|group|status|identity|orientation|origin|background|affiliation|flag|white|black|asian|latino|other"
    rf"|{PERSON}|derived|s|id|key|name|label|desc|description|concept|source|value|encoded"
    r"|how|do|would|have|a|an|any|as|to|with|best|describes?|identify|belong|please|select|specify|optional|required"
)
_AMOUNTS = re.compile(
    r"price|amount|amt|cost|spen[dt]|income|salary|wage|revenue|sales|balance|fee|charges?|value|paid|payment|rent|gain"
)
_BODY = re.compile(
    r"(body)?(bmi|height|weight|glucose|chol|cholesterol|(resting)?(blood)?pressure|(resting|s|d)?bp|pulse|heartrate"
    r"|skinthickness)(kg|lbs?|cm|m|mmhg|mgdl)?"
)
_KEYS = {"id", "uuid", "guid", "identifier", "nbr", "ssn", "mrn", "iban"}
_SERIALS = {"no", "nr", "num", "number", "key", "index", "idx", "code", "ref", "row", "phone"}
_RANKS = {"category", "class", "status"}
_CODES = {"id", "code", "type", "region", "zip", "zipcode", "postcode", "plz", *_RANKS}
_JOINED = re.compile(rf"({PERSON}|account|row)(id|num|no)")


def looks_sensitive(name: str) -> bool:
    return any(_SENSITIVE.fullmatch(word) for word in name_words(name))


def is_plainly_sensitive(name: str) -> bool:
    """`patient_sex` is, and `race_time` is not. Nor is an age, which most analysts mean to cluster on."""
    words = [word for word in name_words(name) if not _AROUND_TRAITS.fullmatch(word)]
    return bool(words) and all(map(_TRAITS.fullmatch, words))


def names_an_amount(name: str) -> bool:
    return any(_AMOUNTS.fullmatch(word) for word in name_words(name))


def is_never_zero(name: str) -> bool:
    """A measure of a living body."""
    return bool(_BODY.fullmatch(joined_words(name)))


def names_a_key(name: str) -> bool:
    words = name_words(name) or ("",)
    return words[-1] in _KEYS or words[0] == "id" or bool(_JOINED.fullmatch("".join(words[-2:])))


def names_a_serial(name: str) -> bool:
    """A weaker sign than `names_a_key`: `order_number` may be an id, or a count."""
    return name == "#" or bool(_SERIALS.intersection(name_words(name)[-1:]))


def names_a_code(name: str) -> bool:
    return bool(_CODES.intersection(name_words(name)[-1:]))


def may_name_a_rank(name: str) -> bool:
    """As `health_status` and `income_category` do."""
    return bool(_RANKS.intersection(name_words(name)[-1:]))


def joined_words(name: str) -> str:
    """The same for `Customer ID`, `customer_id` and `customerid`."""
    return "".join(name_words(name))


@lru_cache(maxsize=20_000)  # Each heading is asked about a dozen times.
def name_words(name: str) -> tuple[str, ...]:
    plain = "".join(letter for letter in unicodedata.normalize("NFKD", name) if not unicodedata.combining(letter))
    return tuple(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain).casefold()))
