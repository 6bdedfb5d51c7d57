"""The worded scales that surveys use. Records quote these lists, and so nobody's own answer."""

from collections.abc import Collection, Iterator, Mapping

from rai_tracker.data.files.text import fold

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
    "Never,Rarely,Sometimes,Frequently,Always",
    "Never,Almost never,Sometimes,Fairly often,Very often",
    "Never,Monthly,Weekly,Daily",
    "Never,Rarely,Monthly,Weekly,Daily",
    "None of the time,A little of the time,Some of the time,Most of the time,All of the time",
    "Terrible,Poor,Average,Good,Excellent",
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
NOT_ASKED = ("Not asked", "Not applicable", "N/A", "Inapplicable", "IAP", "Valid skip", "Not in universe", "No answer")
NON_ANSWERS = (*NOT_ASKED, "NA", "Don't know", "Do not know", "Not sure", "No opinion", "Prefer not to say", "Refused")


def _from_poles() -> Iterator[list[str]]:
    for low, high in _POLES:
        yield [f"{degree} {high}" for degree in ("not at all", "slightly", "moderately", "very", "extremely")]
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
    (tuple(word.capitalize() for word in scale) for scale in (*(text.split(",") for text in _ONE_WAY), *_from_poles())),
    key=len,
)
_STEPS = {scale: frozenset(map(fold, scale)) for scale in _SCALES}
_ANY_STEP = frozenset[str]().union(*_STEPS.values())


def shared_scales(columns: Mapping[str, Collection[str]]) -> dict[str, tuple[str, ...]]:
    """The scale of each column whose folded words are on one. Three words are needed to tell a scale."""
    answers = {name: set(words).difference(map(fold, NON_ANSWERS)) for name, words in columns.items()}
    answers = {name: words for name, words in answers.items() if len(words) > 1 and words <= _ANY_STEP}
    shortest = [next((s for s in _SCALES if words <= _STEPS[s]), ()) for words in answers.values() if len(words) > 2]
    # A question whose extremes nobody chose is on the same scale as its neighbours.
    found = sorted(filter(None, shortest), key=len, reverse=True)
    scales = {name: next((s for s in found if words <= _STEPS[s]), ()) for name, words in answers.items()}
    return {name: scale for name, scale in scales.items() if scale}
