"""mlxtend, from a table of flags that is made beforehand."""

from typing import Any

import numpy as np
import pandas as pd
from mlxtend.frequent_patterns import apriori, association_rules

from harness.job import Job
from harness.timing import Task


def rules(job: Job) -> Task[Any]:
    mine = itemsets(job).work
    return Task(
        lambda: association_rules(mine(), min_threshold=0.601, return_metrics=["confidence"]),
        lambda found: sum(len(consequent) == 1 for consequent in found.consequents),
    )


def itemsets(job: Job) -> Task[Any]:
    t = pd.read_parquet("t.parquet")
    flags = np.zeros((job["n"], t.item.max() + 1), dtype=bool, order="F")
    flags[t.user, t.item] = True
    table, support = pd.DataFrame(flags), (job["least"] - 0.5) / job["n"]
    return Task(lambda: apriori(table, support, low_memory=True), len)
