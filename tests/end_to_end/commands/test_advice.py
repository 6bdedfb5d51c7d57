"""A flag that we advise can be pasted into a shell, whatever the user's names hold."""

import ast
import re
import shlex
from itertools import pairwise
from pathlib import Path

import rai_tracker
from tests.running import rai

ADVICE = re.compile(r"(\b(add|give|use|try|with|pass|run):?|[:`]|rai-tracker \w+)( --[a-z-]+)+ (\S+=)?$", re.IGNORECASE)
NUMBERS = {"--port", "--header-rows", "--experiment-id"}


def unquoted_values(source):
    for text in (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.JoinedStr)):
        for before, part in pairwise(text.values):
            is_advised = isinstance(before, ast.Constant) and ADVICE.search(before.value)
            if is_advised and part.format_spec is None and before.value.split()[-1] not in NUMBERS:
                yield from (value for value in [ast.unparse(part.value)] if not re.search("quote|shlex", value))


def test_no_message_advises_a_flag_with_an_unquoted_value():
    assert list(unquoted_values("f'Add --drop {name!r}, or use --id {shlex.quote(name)}'")) == ["name"]
    files = Path(rai_tracker.__file__).parent.rglob("*.py")
    assert [(file.name, value) for file in files for value in unquoted_values(file.read_text("utf-8"))] == []


def test_a_new_config_folder_can_be_pasted(tmp_path):
    folder = tmp_path / "Ann's $conf"
    assert shlex.split(rai("config", "--init", folder).out.rpartition("add: ")[2]) == ["--config-dir", str(folder)]
