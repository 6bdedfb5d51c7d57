"""What each score means and what it cannot show, for a reader who has only the report."""

from typing import NamedTuple


class Entry(NamedTuple):
    means: str
    cannot_show: str


OWN_METRIC = Entry("A measure added by whoever ran this analysis.", "Its meaning and limits are theirs to explain.")
OWN_ASPECT = Entry("A weighted mean defined by whoever ran this analysis.", "More than the measures in it do.")

ASPECT_ENTRIES = {
    "rai": Entry(
        "The Responsible AI score: a weighted mean of the aspects below.",
        "That a use is lawful or harmless. A strong aspect can hide a weak one, and even random data scores well.",
    ),
    "fairness": Entry(
        "Whether the clusters fit their members, mix the groups evenly, and keep similar people together.",
        "That groups are treated alike: that is only one part, so read the findings and the table of groups.",
    ),
    "privacy": Entry(
        "How little the clusters depend on any few people.",
        "Any privacy guarantee. It measures stability, and does not make the data anonymous.",
    ),
    "security": Entry(
        "How distinct and stable the clusters are, so that small changes to the data cannot easily move them.",
        "Resistance to a determined attacker, or anything about how the data is stored.",
    ),
    "explainability": Entry(
        "Whether a few simple rules reproduce the clusters.",
        "That the rules are causes, or acceptable reasons for treating people differently.",
    ),
    "performance": Entry(
        "How compact and well separated the clusters are.", "That the clusters are useful for their purpose."
    ),
    "group_fairness": Entry(
        "Whether each cluster holds the groups in about the table's own proportions.",
        "Anything about columns that were not marked as sensitive.",
    ),
    "individual_fairness": Entry(
        "Whether similar people are placed together.", "That the columns used are a fair way to judge similarity."
    ),
}

_PAIR_LIMIT = "Fairness by itself: it describes pairs of rows, and is best read beside the other three similarities."

METRIC_ENTRIES = {
    "inertia": Entry(
        "The summed squared distance of rows from their cluster's centre. The score is the share of spread explained.",
        "The right number of clusters: it improves with every one added.",
    ),
    "silhouette": Entry(
        "How much closer rows are to their own cluster than to the next one, from −1 to 1.",
        "The quality of long or curved clusters. Splitting off a few outliers also scores high.",
    ),
    "davies_bouldin": Entry(
        "How far each cluster overlaps its most similar one; a lower value is better.",
        "The quality of clusters that are not round.",
    ),
    "representation_disparity": Entry(
        "How far, on average, a group's share in a cluster departs from its share overall; 0 is best.",
        "One badly skewed cluster among many even ones, as it is a mean.",
    ),
    "individual_consistency": Entry(
        "The share of the most similar pairs of rows that are in the same cluster.",
        "Whether the division is meaningful: fewer clusters always do better.",
    ),
    "natural_fairness": Entry(
        "The share of rows that are closer, on average, to their own cluster than to all other rows.",
        "Much difference between centre-based models, which nearly all score close to 1.",
    ),
    "differential_privacy_loss": Entry(
        "The share of rows that keep their cluster when random noise is added to the centres.",
        "Differential privacy. Despite the name, no noise protects the model or this report.",
    ),
    "sensitivity_analysis": Entry(
        "How much of each cluster stays together when the model is fitted again without some rows.",
        "Stability on another population, or at a later time.",
    ),
    "tree_explainability": Entry(
        "How well a small decision tree reproduces the clusters on rows it has not seen. Larger trees score less.",
        "How the model really decides: the tree only imitates it.",
    ),
    "demographic_parity": Entry(
        "The widest gap between two groups' rates of landing in a cluster; 0 is best.",
        "A skew in a small cluster, where all rates are low.",
    ),
    "disparate_impact": Entry(
        "The lowest ratio between two groups' rates of landing in a cluster. Under 0.8 fails the four-fifths rule.",
        "Whether the gap is chance, as it can be for small groups, or whether landing there helps or harms.",
    ),
    "fairness_through_awareness": Entry(
        "The share of each row's nearest neighbours that are in its cluster.",
        "That the columns used are a fair way to judge similarity.",
    ),
    "k_anonymity": Entry(
        "The size of the smallest cluster: the fewest people who share a label.",
        "That the rows themselves are anonymous.",
    ),
    "l_diversity": Entry(
        "The fewest different groups found in any cluster.", "Their proportions: one member is enough to count."
    ),
    "t_closeness": Entry(
        "The furthest that a cluster's mix of groups lies from the table's; 0 is best.",
        "The absence of a rare group, which moves the mix little.",
    ),
    "dunn": Entry(
        "The narrowest gap between clusters, over the width of the widest cluster.",
        "Typical separation: a single row can decide it.",
    ),
    "segments_kept": Entry(
        "How much of the worst-kept natural segment lies in clusters of its own.",
        "That the clusters are the natural segments: they may split them.",
    ),
    "segments_whole": Entry(
        "How much of the worst-cut natural segment is not split where its rows lie thick.",
        "That natural segments are kept apart, or that a split is of no use.",
    ),
    "cluster_stability": Entry(
        "How well the weakest cluster comes back when the model is fitted to resampled rows.",
        "That a gap sets it apart: a cut through one population can fall in the same place every time.",
    ),
    "outcome_separation": Entry(
        "The share of an outcome's variance that the clusters explain.",
        "A cause. It also grows with the number of clusters.",
    ),
    "balance": Entry(
        "The worst ratio between a group's share in a cluster and its share overall; 1 is proportional.",
        "That the four-fifths rule is met: a balance of 0.8 can come with a disparate impact of 0.64.",
    ),
    "average_euclidean": Entry(
        "The mean distance between a cluster's mix of groups and the table's; 0 is best.",
        "A skew in a small cluster, as large ones weigh more.",
    ),
    "intra_similarity": Entry("How alike rows of one cluster are in the non-sensitive columns.", _PAIR_LIMIT),
    "inter_similarity": Entry("How alike rows of different clusters are in the non-sensitive columns.", _PAIR_LIMIT),
    "intra_sensitive_similarity": Entry("How alike rows of one cluster are in the sensitive columns.", _PAIR_LIMIT),
    "inter_sensitive_similarity": Entry(
        "How alike rows of different clusters are in the sensitive columns.", _PAIR_LIMIT
    ),
}

FINDING_TITLES = {
    "group_disparity": "Groups are placed unevenly",
    "proxy": "Other columns reveal a sensitive one",
    "no_structure": "The clusters may not be real",
    "not_tested": "A test could not be made",
    "no_gaps": "No gap was found between segments",
    "unstable_cluster": "Some segments do not come back",
    "outcome_leak": "A column gives the outcome away",
    "skewed_column": "A long tail shapes the segments",
    "extreme_values": "A few values drown out a column",
    "redundant_columns": "One quantity counts several times",
    "restates_column": "The clusters repeat one column",
    "small_groups": "Some groups are too small to audit",
    "no_sensitive_column": "Group fairness was not checked",
    "coded_missing": "Some numbers look like codes for no answer",
    "segments_changed": "Segments have come or gone",
    "sampled": "Some scores come from a sample",
    "out_of_range": "Numbers are far from those of the fit",
    "drift": "The data has changed since the fit",
    "no_winner": "No model met the limits",
}
