"""One parser for each of AWS's and YARN's replies, whether it comes from a live call or from a file."""

from cost_core.sources.replies.aws import parse_replies, parse_reply
from cost_core.sources.replies.yarn import parse_yarn

__all__ = ["parse_replies", "parse_reply", "parse_yarn"]
