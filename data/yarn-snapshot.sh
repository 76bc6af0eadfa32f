#!/bin/bash
# Saves an EMR cluster's YARN applications to S3, for `sparkcost import s3://BUCKET/PREFIX`.
#
#   yarn-snapshot.sh s3://BUCKET/PREFIX         as a bootstrap action: every five minutes, and at shutdown
#   yarn-snapshot.sh s3://BUCKET/PREFIX once    one snapshot now, as a last step for example
#
# The cluster's instance profile needs s3:PutObject there. For TLS, set YARN_URL and CURL_CA_BUNDLE below.
set -euo pipefail

YARN_URL="${YARN_URL:-http://$(hostname -f):8088}"
EMR_VAR="${EMR_VAR:-/mnt/var/lib}"
EVERY_SECONDS="${EVERY_SECONDS:-300}"
target="${1:?Give the S3 address to save to, such as s3://bucket/yarn}"

ask() {
    curl --silent --show-error --fail --location --max-time 20 --negotiate --user : \
        --header 'Accept: application/json' "$YARN_URL/ws/v1/cluster/$1"
}

snapshot() {
    work="$(mktemp -d)"
    trap 'rm -rf "$work"' EXIT
    ask metrics >"$work/metrics.json"
    ask 'apps?deSelects=resourceRequests' >"$work/apps.json"
    key="$(python3 - "$work" "$EMR_VAR/info/job-flow.json" <<'PYTHON'
import gzip, json, sys, time

def read(path):
    with open(path, encoding="utf-8") as file:
        return json.load(file)

work, cluster = sys.argv[1], read(sys.argv[2])["jobFlowId"]
snapshot = {
    "cluster": cluster,
    "observed_ms": int(time.time() * 1000),
    "apps": read(work + "/apps.json")["apps"],
    "clusterMetrics": read(work + "/metrics.json")["clusterMetrics"],
}
with gzip.open(work + "/snapshot.json.gz", "wt", encoding="utf-8") as file:
    json.dump(snapshot, file)
print(time.strftime("%Y-%m-%d/{}/%H%M%S.json.gz", time.gmtime()).format(cluster))
PYTHON
)"
    aws s3 cp --only-show-errors "$work/snapshot.json.gz" "${target%/}/$key"
}

set_up() {
    grep -Eq '"isMaster": *true' "$EMR_VAR/info/instance.json" || return 0
    own="$EMR_VAR/sparkcost/yarn-snapshot.sh"
    at_shutdown="$EMR_VAR/instance-controller/public/shutdown-actions/yarn-snapshot.sh"
    mkdir -p "$(dirname "$own")" "$(dirname "$at_shutdown")"
    install -m 755 "$0" "$own"
    printf '#!/bin/bash\nexec %q %q once\n' "$own" "$target" >"$at_shutdown"
    chmod 755 "$at_shutdown"
    nohup "$own" "$target" repeat >"$own.log" 2>&1 </dev/null &
}

case "${2:-set-up}" in
    once) snapshot ;;
    # YARN is not up yet when bootstrap actions run, so a snapshot that fails is no reason to stop.
    repeat) while sleep "$EVERY_SECONDS"; do "$0" "$target" once || true; done ;;
    *) set_up ;;
esac
