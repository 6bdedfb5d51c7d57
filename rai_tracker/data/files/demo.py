"""The table that a sweep uses when it is given none."""

import pandas as pd


def demo_table() -> pd.DataFrame:
    """scikit-learn's 442 diabetes patients in their own units, without the outcome."""
    from sklearn.datasets import load_diabetes  # Slow to import, and rarely needed.

    return load_diabetes(as_frame=True, scaled=False).data
