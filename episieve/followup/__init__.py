"""What is done with the best sets once the search is over: refits, warnings, loci and replication."""

from episieve.followup.annotation import FollowUp, follow_up
from episieve.followup.main_effects import recommend_conditioning, single_snp_tests
from episieve.followup.replication import read_hits, replicate

__all__ = ["FollowUp", "follow_up", "read_hits", "recommend_conditioning", "replicate", "single_snp_tests"]
