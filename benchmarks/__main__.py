"""`python -m benchmarks` runs them all, which takes about three hours; `python -m benchmarks NAME ...` runs some."""

import sys
from importlib import import_module

NAMES = (
    "startup", "against_plain", "pair_metrics", "fits", "reading", "records", "predict", "workers", "sampling",
    "against_release", "million", "fair_speed", "blind", "fair_published", "thesis", "winners", "gaps", "planted",
    "shapes", "rounding", "sql",
    "people", "verdicts", "labelled", "surveys", "classes", "jobs", "soak",
)  # fmt: skip

for name in sys.argv[1:] or NAMES:
    if name not in NAMES:
        sys.exit(f"There is no benchmark {name!r}. Choose from: {', '.join(NAMES)}")
    print(f"\n== {name}", flush=True)
    try:
        import_module(f"benchmarks.{name}").main()
    except FileNotFoundError as error:
        print(f"Skipped: {error}")
