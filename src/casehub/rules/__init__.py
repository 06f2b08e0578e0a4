"""Rule engines as workers: CLIPS, and Drools running DRL. Each needs the extra of its name."""

from casehub.rules.bridge import WorkingMemoryBridge
from casehub.rules.clips import ClipsEngine
from casehub.rules.drools import DroolsEngine
from casehub.rules.engine import RuleError
from casehub.rules.worker import RuleSet, rules_worker

__all__ = [
    "ClipsEngine",
    "DroolsEngine",
    "RuleError",
    "RuleSet",
    "WorkingMemoryBridge",
    "rules_worker",
]
