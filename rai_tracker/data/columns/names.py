"""What a column's name suggests."""

import re
import unicodedata

_SENSITIVE = re.compile(
    r"sex|sexe|sexo|sexual\w*|gender|genero|geschlecht|female|male|race|racial|raza|ethni\w+|caste|indigenous"
    r"|age|agegroup|alter|edad|birth\w*|dob|born|religio\w+|faith|disab\w+|handicap\w*|marital|married|pregnan\w+"
    r"|nationalit\w+|native|citizen\w*|immigra\w+|migrant|foreign|veteran"
)
_KEYS = {"id", "uuid", "guid", "identifier", "nbr", "ssn", "mrn", "iban"}
_SERIALS = {"no", "nr", "num", "number", "key", "index", "idx", "code", "ref", "row", "phone"}
_CODES = {"id", "code", "type", "category", "class", "status", "region", "zip", "zipcode", "postcode", "plz"}
_JOINED = re.compile(r"(client|cust|customer|user|patient|person|employee|emp|member|account|student|row)(id|num|no)")


def looks_sensitive(name: str) -> bool:
    return any(_SENSITIVE.fullmatch(word) for word in name_words(name))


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
