import json
import os
import shutil
import signal
import subprocess

import pytest

from tests.collect.account import at

# Stands in for `aws s3 cp --only-show-errors FILE s3://bucket/KEY`.
AWS = '#!/bin/bash\nto="$SAVED/${5#s3://}"\nmkdir -p "$(dirname "$to")"\ncp "$4" "$to"\n'


@pytest.mark.skipif(not (shutil.which("bash") and shutil.which("curl")), reason="the script needs bash and curl")
def test_a_bootstrap_action_leaves_a_snapshot_at_shutdown_that_imports(yarn, sparkcost, stored, tmp_path):
    yarn.submit("sales", at(1))
    (tmp_path / "info").mkdir()
    (tmp_path / "info/job-flow.json").write_text(json.dumps({"jobFlowId": "j-PRIVATE"}))
    for name, text in {"aws": AWS, "script.sh": sparkcost("yarn-snapshot").stdout}.items():
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)
    given = {"YARN_URL": yarn.url, "EMR_VAR": str(tmp_path), "SAVED": str(tmp_path / "saved"), "no_proxy": "*"}
    env = os.environ | given | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    at_shutdown = tmp_path / "instance-controller/public/shutdown-actions/yarn-snapshot.sh"

    for is_primary in (False, True):
        (tmp_path / "info/instance.json").write_text(json.dumps({"isMaster": is_primary}))
        action = subprocess.Popen([tmp_path / "script.sh", "s3://bucket/yarn/"], env=env, start_new_session=True)
        assert action.wait() == 0 and at_shutdown.exists() == is_primary
    os.killpg(action.pid, signal.SIGTERM)  # the loop that it left running
    subprocess.run([at_shutdown], env=env, check=True)

    assert sparkcost("import", tmp_path / "saved/bucket/yarn").exit_code == 0
    assert stored("SELECT cluster, name FROM store.runs") == [("j-PRIVATE", "sales")]
    assert stored("SELECT memory_mb FROM store.yarn_capacity") == [(12288,)]
