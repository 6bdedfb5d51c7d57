"""The thesis's five cases, published and measured, as a Markdown table."""

import json

import rai_tracker
from benchmarks.measuring import real_table


def main() -> None:
    cases = json.loads(real_table("thesis/cases.json").read_text(encoding="utf-8"))
    columns = []
    for case in cases.values():
        options = {"params": case["params"], "drop": case["drop"], "scoring": "thesis"}
        result = rai_tracker.evaluate(real_table(f"thesis/{case['file']}"), case["algorithm"], **options)
        found, printed = result.scores | {"rai": result.rai}, case["scores"] | {"rai": case["rai"]}
        columns.append({key: f"{figures['published']:.3f} / {found[key]:.3f}" for key, figures in printed.items()})
    print(f"| Score | {' | '.join(cases)} |\n|{'---|' * (len(cases) + 1)}")
    for key in columns[0]:
        print(f"| `{key}` | {' | '.join(column.get(key, '') for column in columns)} |")
