"""What a default sweep prints for real tables, to be read as an analyst would.

`python -m benchmarks.jobs TABLE ...` runs only some of them.
"""

import sys
from collections.abc import Sequence

import rai_tracker
from benchmarks.measuring import RAI, measured, real_table, scratch

ROLES = {
    "jobs/marketing_campaign": ("Year_Birth", "Response"),
    "jobs/nhanes_phq9": ("sex", "impairment"),
    "jobs/gss2018_abortion": ("sex", "relactiv"),
    "jobs/telco": ("senior_citizen,female", "churn"),
    "jobs/hmda": ("afam", "deny"),
    "jobs/bfi": ("gender", None),
    "adult": ("sex", "income"),
    "BankChurners": ("Gender", "Attrition_Flag"),
    "bank-full": ("marital", "y"),
    "diabetic_data": ("race", "readmitted"),
}


def main(tables: Sequence[str] = tuple(ROLES)) -> None:
    with scratch():
        for table in tables:
            (sensitive, outcome), name = ROLES[table], table.rpartition("/")[2]
            flags = ["--sensitive", sensitive, *(["--outcome", outcome] if outcome else []), "--name", name]
            ran = measured(*RAI, "sweep", real_table(f"{table}.csv.gz"), *flags)
            sql = rai_tracker.load(name).to_sql()
            print(f"{ran.out}{ran.seconds:.0f} s; the winner's SQL has {len(sql):,} characters\n", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or tuple(ROLES))
