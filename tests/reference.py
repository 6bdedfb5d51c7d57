"""The parts of the manual that are written from the declarations."""

import inspect
import re
from pathlib import Path

import rai_tracker
import rai_tracker.algorithms
from rai_tracker.cli.main import cli
from rai_tracker.evaluation.checks.contract import all_checks
from rai_tracker.setting import EVERY, TRACKED

PAGES = [Path(__file__).resolve().parents[1] / "docs" / name for name in ("commands.md", "python.md", "results.md")]
_WIDE = {frozenset(EVERY): "Every command", frozenset(TRACKED): "All but `inspect` and `config`"}


def commands():
    for name, command in cli.commands.items():
        usage = command.params[0].metavar.removesuffix("[KEY=VALUE]...")
        yield f"- `{f'{name} {usage}'.strip()}`: {command.short_help}"


def flags():
    takers, sets = {}, {}
    for name, command in cli.commands.items():
        for flag in (p for p in command.params if p.param_type_name == "option"):
            form = f"{', '.join(flag.opts)} {flag.metavar or ''}".strip()
            about = re.sub(r"  \[default: (.*)]", r" Default: \1.", flag.help).replace("*", r"\*")
            takers.setdefault(f"- `{form}`{'…' * flag.multiple}: {about}", []).append(name)
    for line, names in takers.items():
        sets.setdefault(tuple(names), []).append(line)
    for names, lines in sets.items():
        yield from [f"**{_WIDE.get(frozenset(names)) or ', '.join(f'`{name}`' for name in names)}**", "", *lines, ""]


def python():
    for name in rai_tracker.__all__:
        if inspect.isfunction(function := getattr(rai_tracker, name)):
            own = inspect.signature(inspect.unwrap(function)).parameters.values()
            shown = [f"{'*' * (p.kind is p.VAR_POSITIONAL)}{p.name}" for p in own if p.kind < p.KEYWORD_ONLY]
            yield f"- `{name}({', '.join([*shown, '…'])})`: {function.__doc__.splitlines()[0]}"
    for kind in (rai_tracker.Result, rai_tracker.Search, rai_tracker.StoredModel):
        members = [f"`{name}{'()' * callable(member)}`" for name, member in vars(kind).items() if name[0] != "_"]
        yield f"- `{kind.__name__}`: {', '.join(members)}."
    yield f"- `rai_tracker.algorithms`: {', '.join(f'`{name}`' for name in rai_tracker.algorithms.__all__)}."


def findings():
    yield from ["| Code | Raised when | What to do |", "|---|---|---|"]
    yield from (f"| `{code}` | {check.meaning} | {check.advice} |" for code, check in all_checks().items())


def current_text(page):
    def filled(marks):
        lines = {"commands": commands, "flags": flags, "python": python, "findings": findings}[marks[1]]()
        return "\n".join([f"<!-- {marks[1]} -->", *lines, "<!-- end -->"])

    return re.sub(r"<!-- (\w+) -->.*?<!-- end -->", filled, page.read_text(encoding="utf-8"), flags=re.DOTALL)
