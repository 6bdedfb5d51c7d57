"""Every kind of rule, under the name that a stored model and an algorithm's `rule` give it."""

from rai_tracker.prediction.rules.centres import Centres
from rai_tracker.prediction.rules.mixture import Mixture
from rai_tracker.prediction.rules.network import Network
from rai_tracker.prediction.rules.rule import Rule
from rai_tracker.prediction.rules.tree import Tree

RULES: dict[str, type[Rule]] = {rule.kind: rule for rule in (Centres, Mixture, Network, Tree)}
RULES |= {"group_offsets": Centres, "learned": Network}
