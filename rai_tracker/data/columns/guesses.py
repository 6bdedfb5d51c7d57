"""The preparation that a table gets by default. Each choice is an ordinary setting, and a flag of the user's wins."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from string import digits
from typing import NamedTuple

import numpy as np
import pandas as pd

from rai_tracker.data.columns.answers import Answers
from rai_tracker.data.columns.choosing import Column, choose_columns
from rai_tracker.data.columns.codes import has_missing_na, missing_codes, non_answers_among_numbers
from rai_tracker.data.columns.conventions import Conventions
from rai_tracker.data.columns.leaks import told_shares
from rai_tracker.data.columns.logs import Log
from rai_tracker.data.columns.names import is_plainly_sensitive, joined_words, name_words
from rai_tracker.data.columns.people import per_person, without_numbering
from rai_tracker.data.columns.roles import NamedColumns
from rai_tracker.data.columns.scales import NON_ANSWERS, NOT_ASKED, shared_scales
from rai_tracker.data.columns.summary import Summary
from rai_tracker.data.columns.values import Levels, to_pandas
from rai_tracker.data.disclosure import FEWEST_ROWS
from rai_tracker.data.files.cells import Cells, holds_character
from rai_tracker.data.files.table import Table
from rai_tracker.data.files.text import fold
from rai_tracker.data.settings import SURVEY_WEIGHT, Choice, ReadOptions, Space, with_choices

# Each is matched against a heading's words, written together.
_WEIGHT = re.compile(
    r"(survey|sampling|hh|poststrat\w*|raked?|replicate|p|d|an)"
    r"(weight|wgt|wght|wt)|wt(int|mec|saf|sa|sb|sc|ph)(yr|prp)|wtdrd|wtss\w*|fnlwgt|pspwght|(per|llcp)wt"
)
_MAY_BE_WEIGHT = re.compile(r"(final|sample|design|person|household|analysis|post)?(weights?|wgt|wght|wt)")
_DESIGN = re.compile(r"(sdmv|v|st|sampling|survey)(stra?(t|ta|tum)?|psu)|psu|strata|stratum")
_RESPONDENT = re.compile(r"seqn|seqno|caseid|idno|respondent|serial")
_POSTCODE = re.compile(r"zip(code)?|post(al)?code|plz|postleitzahl|codepostal|codigopostal|cep|pincode")
_TIMESTAMP = re.compile(r"timestamp|submitted(at|on)|submi(t|ssion)(date|time)|zeitstempel|marcatemporal|horodateur")
_SURVEY_TOOL = re.compile(r"(response|respondent|collector)id")
_FORMS_TIMES = {"starttime", "completiontime"}
_BOOKKEEPING = re.compile(
    r"(start|end|recorded)date|date(created|modified|started|submitted)|(start|completion|lastmodified)time|status"
    r"|progress|finished|duration(inseconds)?|location(latitude|longitude|accuracy)|ipaddress|distributionchannel"
    r"|userlanguage|collectorid|responsetype|qrecaptchascore"
)
_NO_FEATURE = ("left_out", "split")
_MOST_GROUPS = 60
_MOST_STEPS = 30
_SEXES = ({"male", "female"}, {"man", "woman"})


class ChosenColumns(NamedTuple):
    columns: list[Column]
    named: NamedColumns
    choices: list[Choice]
    notes: list[str]
    summary: Summary | None
    proxies: dict[str, str]
    """The features that tell a sensitive column."""


def prepared_columns(
    table: Table, named: NamedColumns, space: Space, options: ReadOptions, log: Log | None
) -> ChosenColumns:
    """The columns after every guess that their names and their values allow."""
    guesses = not table.layout.as_is

    def chosen(choices: list[Choice]) -> ChosenColumns:
        conventions = Conventions(table, with_choices(options, choices))
        audited = tuple((choice.column,) for choice in choices if choice.action == "audited" and choice.column)
        now = replace(named, groupings=named.groupings + audited)
        columns = choose_columns(conventions, now, space, _reasons(choices))
        if guesses and (found := list(_by_values(columns, now, conventions))):
            return chosen(choices + found)
        columns, summary = columns if log is None else without_numbering(columns, log, now), None
        choices = [*choices, *_by_reading(columns, named)]
        if log is not None and log.per == "person":
            columns, summary = per_person(columns, log, now, conventions.notes)
        return ChosenColumns(columns, now, choices, conventions.notes, summary, telling_features(columns, "sensitive"))

    if not guesses:
        return chosen([])
    by_name = [*_by_name(table, named, log, space), *_among_numbers(table, named, options)]
    first = result = chosen(by_name)
    telling = _by_what_they_tell(first, space)
    if any(choice.column in named.features for choice in telling):  # --feature brings it back among the usual ones.
        result = chosen(by_name + telling)
        telling = _by_what_they_tell(result, space)
    # What most features tell is the table's structure. The findings say so.
    if 2 * len(telling) > sum(column.role == "feature" for column in result.columns):
        result, telling = first, []
    return _without(result, telling)


def _without(chosen: ChosenColumns, telling: list[Choice]) -> ChosenColumns:
    """Without these columns, and without the choices that a flag has made idle."""
    reasons = {name: reason for name, reason in _reasons(telling).items() if name not in chosen.named.features}
    columns = [
        replace(column, role="dropped", clustered=False, reason=reasons[column.cells.name])
        if column.cells.name in reasons
        else column
        for column in chosen.columns
    ]
    dropped = {column.cells.name: column.reason for column in columns if column.role == "dropped"}
    choices = [
        choice
        for choice in dict.fromkeys(chosen.choices + telling)
        if (
            dropped.get(choice.column or "") == choice.reason
            if choice.action in _NO_FEATURE
            else choice.column not in dropped
        )
    ]
    proxies = {name: told for name, told in chosen.proxies.items() if name not in reasons}
    return chosen._replace(columns=columns, choices=choices, proxies=proxies)


def _reasons(choices: Sequence[Choice]) -> dict[str, str]:
    return {choice.column: choice.reason for choice in choices if choice.action in _NO_FEATURE and choice.column}


def _by_name(table: Table, named: NamedColumns, log: Log | None, space: Space) -> Iterator[Choice]:
    """Before any column is read, so that a fault in one that is left out stops nothing."""
    plain = {name: joined_words(name) for name in table.columns}
    records = {name for name in plain.values() if _BOOKKEEPING.fullmatch(name)}
    if len(records) < 2 or not any(map(_SURVEY_TOOL.fullmatch, plain.values())):
        records = _FORMS_TIMES if records >= _FORMS_TIMES else set()
    weights = [name for name, cells in table.columns.items() if _is_survey_weight(plain[name], cells)]
    for name, cells in table.columns.items():
        if name in (*named.sensitive, *named.ids, *named.outcomes, *named.drop, named.labels):
            continue
        if any(option.question == name for option in table.layout.options):
            yield Choice(name, "split", "each of its options is a column", _as_category(name))
        elif _is_sensitive(cells):
            if not named.sensitive and len(cells.texts) <= _MOST_GROUPS:
                yield Choice(name, "audited", "it names a sensitive trait", f"--drop {shlex.quote(name)}")
            elif not space.cluster_on_sensitive:
                yield _left_out(name, "sensitive")
        elif name in (*named.categorical, *named.transforms, *named.weights):
            continue
        elif name in weights:
            yield _left_out(name, SURVEY_WEIGHT)
        elif weights and _DESIGN.fullmatch(plain[name]):
            yield _left_out(name, "the survey's design")
        elif _RESPONDENT.fullmatch(plain[name]) and len(cells.texts) > len(table) / 2:
            yield _left_out(name, "an id")
        elif any(_POSTCODE.fullmatch("".join(name_words(name)[start:])) for start in (-1, -2)):
            yield _left_out(name, "a postcode")
        elif (log is None and _TIMESTAMP.fullmatch(plain[name])) or plain[name] in records:
            yield _left_out(name, "the form's own record")


def _left_out(name: str, reason: str) -> Choice:
    return Choice(name, "left_out", reason, f"--feature {shlex.quote(name)}")


def _as_category(name: str) -> str:
    return f"--categorical {shlex.quote(name)}"


def _among_numbers(table: Table, named: NamedColumns, options: ReadOptions) -> Iterator[Choice]:
    """Also before any column is read, as a word among numbers would stop that."""
    settled = (*dict(Answers(options, table).codes), *named.categorical, *named.ids)
    for name, cells in table.columns.items():
        if name not in settled and (words := non_answers_among_numbers(cells)):
            yield Choice(name, "missing", "all other answers are numbers", _as_category(name), words)


def _is_survey_weight(plain_name: str, cells: Cells) -> bool:
    """A `final_weight` may be a body's, but no body's has a mean of 1, or varies as much as a survey's."""
    if (match := _MAY_BE_WEIGHT.fullmatch(plain_name)) and (numbers := cells.numbers) is not None:
        mean = np.nanmean(numbers) if np.fmin.reduce(numbers) >= 0 else np.nan
        return bool(abs(mean - 1) < 0.02 or (match[1] and mean > 200 and np.nanstd(numbers) > 0.4 * mean))
    return bool(_WEIGHT.fullmatch(plain_name))


def _is_sensitive(cells: Cells) -> bool:
    if is_plainly_sensitive(cells.name):
        # Many values in words are nationalities, but in digits the times of a race.
        return 1 < len(cells.texts) <= (len(cells.array) if not holds_character(cells.texts, digits) else _MOST_GROUPS)
    if cells.numbers is not None or cells.holds_dates or len(cells.texts) > 8:
        return False
    # A form may head it only Q4. Another's sex, such as a pet's or a doctor's, has a heading that says so.
    is_unnamed = all(word in ("q", "qid", "question", "v", "var") for word in name_words(cells.name))
    return is_unnamed and any(sexes <= set(map(fold, cells.texts.to_pylist())) for sexes in _SEXES)


def _by_values(columns: Sequence[Column], named: NamedColumns, conventions: Conventions) -> Iterator[Choice]:
    """Codes for "no answer" and worded scales. A column that --missing names has no other codes."""
    coded, quoted = dict(conventions.answers.codes), conventions.table.layout.quoted
    used = [column for column in columns if column.role not in ("dropped", "id") and not column.reading.order]
    numbers = {
        column.name: column.values
        for column in used
        if isinstance(column.values, np.ndarray) and column.kind == "number" and column.name not in coded
    }
    codes = {name: (found, "no real value could be meant") for name, found in missing_codes(numbers).items()}
    words = {
        column.name: column.values.keys
        for column in used
        if column.role == "feature" and isinstance(column.values, Levels) and column.name not in named.categorical
    }
    scales = shared_scales(words) | {c.name: c.cells.order for c in used if c.name in words and _is_scale(c)}
    unasked = {name: [word for word in NOT_ASKED if fold(word) in keys] for name, keys in words.items()}
    if sum(map(bool, unasked.values())) >= 2:
        codes |= {name: (found, "the question was not asked") for name, found in unasked.items() if found}
    for name in scales:
        if found := [word for word in NON_ANSWERS if fold(word) in words[name]]:
            codes[name] = found, "it is no step of the scale"
    for column in used:
        is_worded = column.kind == "category" and not column.reading.numeric and column.name not in named.categorical
        if is_worded and column.name not in scales and has_missing_na(column.cells, quoted=quoted):
            found, reason = codes.get(column.name, ([], "that is how R writes a gap"))
            codes[column.name] = [*found, "NA"], reason
    for name, (found, reason) in codes.items():
        if name not in coded:
            undo = f"--missing {shlex.quote(f'{name}=none')}" if name in numbers else _as_category(name)
            yield Choice(name, "missing", reason, undo, tuple(found))
    for name, scale in scales.items():
        if name not in codes or name not in coded:
            yield Choice(name, "ordered", "its answers are a scale", _as_category(name), scale)


def _is_scale(column: Column) -> bool:
    """An ordered category of a few words. Its words are published, so a ranking of people's names is none."""
    words = set(map(fold, column.cells.order)) - {""}
    most = min(_MOST_STEPS, len(column.cells.array) / FEWEST_ROWS)
    return not column.reading.numeric and 2 <= len(words) == len(column.cells.order) <= most


def _by_reading(columns: Sequence[Column], named: NamedColumns) -> Iterator[Choice]:
    for column in columns:
        name, reading, undo = column.name, column.reading, _as_category(column.name)
        if reading.clock:
            yield Choice(name, "seconds", f"it holds times as {reading.clock}", undo)
        elif reading.serial:
            yield Choice(name, "dates", "its name and its range are those of a spreadsheet's dates", "--as-is")
        elif column.holds_codes and name not in named.categorical:
            yield Choice(name, "codes", "its name says so", f"--transform {shlex.quote(f'{name}=none')}")
        elif reading.synonyms or reading.periods:
            words = tuple(dict.fromkeys(word for _, word in reading.synonyms))
            yield Choice(name, "merged", "it spells one answer in several ways", undo, words)


def telling_features(columns: Sequence[Column], role: str) -> dict[str, str]:
    """The features that by themselves tell an outcome, or a sensitive column, each with what it tells."""
    targets = {c.name: c.values for c in columns if c.role == role and c.values is not None}
    features = {c.cells.name: c.values for c in columns if c.role == "feature" and c.values is not None}
    if not targets or not features:
        return {}
    table = pd.DataFrame({name: to_pandas(values) for name, values in features.items()}, copy=False)
    # One class of many that stands apart is a segment, not a leak. But to tell one group is to read it.
    least = 0.5 if role == "outcome" else 0
    return {
        name: target
        for target, values in targets.items()
        for name, share in told_shares(table, pd.Series(to_pandas(values))).items()
        if share > least
    }


def _by_what_they_tell(chosen: ChosenColumns, space: Space) -> list[Choice]:
    found = {name: f"gives {told} away" for name, told in telling_features(chosen.columns, "outcome").items()}
    if not space.cluster_on_sensitive:
        found |= {name: f"tells {told}" for name, told in chosen.proxies.items()}
    wanted = (*chosen.named.transforms, *chosen.named.weights)
    return [_left_out(name, reason) for name, reason in found.items() if name not in wanted]
