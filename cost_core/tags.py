"""Tags in the one form that is stored: a JSON object with sorted, normalised keys."""

import json
import re
from collections.abc import Mapping

CLUSTER_TAG = "aws:elasticmapreduce:job-flow-id"


def tag_key(key: str) -> str:
    """`CostCenter`, `cost_center` and `Cost Center` are all `cost-center`, since bills respell keys."""
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", key.strip())
    return re.sub(r"[\W_]+", "-", words).strip("-").lower()


def encode_tags(tags: Mapping[str, str | None]) -> str:
    """Leave out empty values and AWS's own `aws:` keys, which name resources and not owners."""
    kept = {
        tag_key(key): text.strip() for key, text in tags.items() if text and text.strip() and not key.startswith("aws:")
    }
    return json.dumps(kept, sort_keys=True, ensure_ascii=False, separators=(",", ":"))
