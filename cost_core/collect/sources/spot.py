"""Spot prices, for the zones, types and times in which collected Spot instances ran."""

from cost_core import database, times
from cost_core.collect.visit import Visit

_HISTORY_MS = 89 * times.DAY_MS  # EC2 keeps 90 days
_NEEDED = """
WITH clusters AS (
    SELECT cluster, max(zone) AS zone, coalesce(max(ended_ms), max(observed_ms)) AS until_ms
    FROM store.clusters WHERE account = $account AND region = $region GROUP BY cluster
),
instances AS (
    SELECT cluster, instance_type, created_ms, max(ended_ms) AS ended_ms
    FROM store.instances WHERE market = 'spot' AND instance_type NOT NULL GROUP BY cluster, instance_id, 2, 3
)
SELECT zone, instance_type, min(created_ms) AS from_ms, max(coalesce(ended_ms, until_ms)) AS to_ms
FROM instances JOIN clusters USING (cluster)
WHERE zone NOT NULL AND coalesce(ended_ms, until_ms) > $oldest_ms
GROUP BY ALL
"""


def collect(visit: Visit) -> None:
    oldest_ms = times.now_ms() - _HISTORY_MS
    needed = {f"{row['zone']}/{row['instance_type']}": row for row in visit.stored(_NEEDED, oldest_ms=oldest_ms)}
    visit.each(needed, lambda name: _prices(visit, name, needed[name], oldest_ms), threads=4)


def _prices(visit: Visit, name: str, need: database.Row, oldest_ms: int) -> None:
    key, from_ms, now_ms = visit.key(f"spot/{name}"), max(need["from_ms"], oldest_ms), times.now_ms()
    known = visit.recall(key, tuple[int, int])
    has_from_ms, has_to_ms = known if known and known[0] <= from_ms else (from_ms, from_ms)
    if known and known[0] <= from_ms and need["to_ms"] <= has_to_ms:
        return
    pages = visit.aws.pages(
        "ec2",
        "describe_spot_price_history",
        AvailabilityZone=need["zone"],
        InstanceTypes=[need["instance_type"]],
        ProductDescriptions=["Linux/UNIX"],
        StartTime=times.from_ms(max(has_to_ms, oldest_ms)),
    )
    prices = [price for page in pages for price in visit.parse(page)]
    if has_to_ms > has_from_ms:  # each reply repeats the last change before its start
        prices = [price for price in prices if price.from_ms >= has_to_ms - 60_000]
    visit.put(*prices, *visit.remember(key, (has_from_ms, now_ms)))
