"""The worded scales that surveys use. Notes quote these lists, and so nobody's own answer."""

from collections.abc import Iterable, Iterator

from rai_tracker.data.files.cells import fold

_POLES = (
    ("disagree", "agree"),
    ("dissatisfied", "satisfied"),
    ("unsatisfied", "satisfied"),
    ("unlikely", "likely"),
    ("unimportant", "important"),
    ("unhappy", "happy"),
    ("difficult", "easy"),
    ("bad", "good"),
    ("poor", "good"),
    ("negative", "positive"),
    ("oppose", "support"),
)
_ONE_WAY = (
    "Low,Medium,High",
    "Low,Moderate,High",
    "Very low,Low,Medium,High,Very high",
    "Very low,Low,Moderate,High,Very high",
    "Never,Sometimes,Often,Always",
    "Never,Rarely,Sometimes,Often,Always",
    "Never,Seldom,Sometimes,Often,Always",
    "Never,Rarely,Sometimes,Usually,Always",
    "Never,Rarely,Sometimes,Often,Very often",
    "Never,Rarely,Occasionally,Frequently,Always",
    "Poor,Fair,Good,Excellent",
    "Poor,Average,Good,Excellent",
    "Poor,Fair,Good,Very good,Excellent",
    "Very poor,Poor,Average,Good,Excellent",
    "Very poor,Poor,Fair,Good,Very good",
    "None,Mild,Moderate,Severe",
    "Not at all,Slightly,Moderately,Very,Extremely",
    "Not at all,A little,Moderately,Quite a bit,Extremely",
    "Not at all,Several days,More than half the days,Nearly every day",
)
NON_ANSWERS = (
    "Don't know",
    "Do not know",
    "Not sure",
    "No opinion",
    "No answer",
    "Not applicable",
    "Prefer not to say",
    "Refused",
)


def _two_sided() -> Iterator[list[str]]:
    for low, high in _POLES:
        middles: tuple[list[str], ...] = (
            [],
            ["neutral"],
            [f"neither {high} nor {low}"],
            [f"neither {low} nor {high}"],
            ["undecided"],
        )
        for middle in middles:
            yield [low, *middle, high]
            for far in ("strongly ", "very ", "extremely ", "completely "):
                for near in ([""], ["somewhat "], ["slightly "], ["", "somewhat "], ["", "slightly "]):
                    degrees = [far, *near]
                    yield [*(degree + low for degree in degrees), *middle, *(degree + high for degree in degrees[::-1])]


_SCALES = sorted(
    (tuple(word.capitalize() for word in scale) for scale in (*(text.split(",") for text in _ONE_WAY), *_two_sided())),
    key=len,
)
_FOLDED = [frozenset(map(fold, scale)) for scale in _SCALES]
_ANY_STEP = frozenset[str]().union(*_FOLDED)


def known_scale(keys: Iterable[str]) -> tuple[str, ...] | None:
    """The shortest scale with all of these folded words, which must be three or more."""
    words = set(keys).difference(map(fold, NON_ANSWERS), ("n/a", "na"))
    return (
        next((scale for scale, steps in zip(_SCALES, _FOLDED, strict=True) if words <= steps), None)
        if len(words) > 2 and words <= _ANY_STEP
        else None
    )
