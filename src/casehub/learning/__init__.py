"""What a hub learns from closed cases: precedents, and trust in workers."""

from casehub.learning.entry import CbrCaseEntry
from casehub.learning.track_record import ConfidenceBand, Suggestion
from casehub.learning.trust import TrustScore

__all__ = ["CbrCaseEntry", "ConfidenceBand", "Suggestion", "TrustScore"]
