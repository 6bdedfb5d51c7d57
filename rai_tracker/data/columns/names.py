"""What a column's name suggests."""

import re
import unicodedata

_SENSITIVE = re.compile(
    r"sex|sexe|sexo|sexual\w*|gender|genero|geschlecht|female|male|race|racial|raza|ethni\w+|caste|indigenous"
    r"|age|agegroup|alter|edad|birth\w*|dob|born|religio\w+|faith|disab\w+|handicap\w*|marital|married|pregnan\w+"
    r"|nationalit\w+|native|citizen\w*|immigra\w+|migrant|foreign|veteran"
)
_TRAITS = re.compile(
    r"sexe?|sexo|sesso|gender|genero|geschlecht|(fe)?male|race|racial|raza|ethni\w+|raceeth\w*|hispanic|caste|religion"
    r"|religione|sexual|sexuality|disability|disabled|nationality|riagendr|ridreth"
)
_AROUND_TRAITS = re.compile(
    r"what|which|is|are|your|you|of|at|the|or|and|has|birth|assigned|biological|legal|self|reported|q|f|m|code|cd|cat"
    r"|category|group|status|identity|orientation|origin|background|affiliation|flag|white|black|asian|latino|other"
    r"|customer|client|patient|person|employee|member|student|respondent|participant|applicant|user|derived|s"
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
_CODES = {"id", "code", "type", "category", "class", "status", "region", "zip", "zipcode", "postcode", "plz"}
_JOINED = re.compile(r"(client|cust|customer|user|patient|person|employee|emp|member|account|student|row)(id|num|no)")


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
    return bool(_BODY.fullmatch("".join(name_words(name))))


def names_a_key(name: str) -> bool:
    words = name_words(name) or [""]
    return words[-1] in _KEYS or words[0] == "id" or bool(_JOINED.fullmatch("".join(words[-2:])))


def names_a_serial(name: str) -> bool:
    """A weaker sign than `names_a_key`: `order_number` may be an id, or a count."""
    return name == "#" or bool(_SERIALS.intersection(name_words(name)[-1:]))


def names_a_code(name: str) -> bool:
    return bool(_CODES.intersection(name_words(name)[-1:]))


def name_words(name: str) -> list[str]:
    plain = "".join(letter for letter in unicodedata.normalize("NFKD", name) if not unicodedata.combining(letter))
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain).casefold())
