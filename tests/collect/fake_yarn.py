"""A YARN ResourceManager on a loopback port."""

import json
import time
from datetime import timedelta

from cost_core.times import to_ms
from tests.collect.fake_aws import Handler, Loopback


class FakeYarn(Loopback):
    def __init__(self):
        super().__init__(_Requests)
        self.apps, self.kept = [], 1000
        self.started_ms = self.submitted = 0
        self.active, self.canned, self.delay_seconds = None, None, 0

    def submit(self, name, started, hours=1, megabytes=6144):
        self.started_ms, self.submitted = self.started_ms or to_ms(started), self.submitted + 1
        app = {"id": f"application_{self.started_ms}_{self.submitted:04d}", "name": name, "state": "RUNNING"}
        app |= {"startedTime": to_ms(started), "finishedTime": 0, "applicationTags": f"team:{name}", "memorySeconds": 0}
        self.apps.append(app)
        if hours:
            self.finish(app, hours, megabytes)
        return app

    @staticmethod
    def finish(app, hours, megabytes=6144):
        elapsed_ms = timedelta(hours=hours) // timedelta(milliseconds=1)
        app.update(state="FINISHED", finalStatus="SUCCEEDED", finishedTime=app["startedTime"] + elapsed_ms)
        app.update(elapsedTime=elapsed_ms, memorySeconds=megabytes * elapsed_ms // 1000)

    def restart(self, when):
        self.apps, self.started_ms, self.submitted = [], to_ms(when), 0

    def replies(self):
        finished = sorted((app for app in self.apps if app["finishedTime"]), key=lambda app: app["finishedTime"])
        listed = [app for app in self.apps if app not in finished[: -self.kept]]
        counts = {"appsCompleted": len(finished), "appsFailed": 0, "appsKilled": 0}
        return {
            "/ws/v1/cluster/apps": {"apps": {"app": listed} if listed else None},
            "/ws/v1/cluster/metrics": {"clusterMetrics": {"totalMB": 12288, "totalVirtualCores": 4, **counts}},
        }


class _Requests(Handler):
    def do_GET(self):
        time.sleep(self.server.delay_seconds)
        if self.server.active:
            self.send(307, b"This is standby RM.", {"Location": self.server.active + self.path})
        elif self.server.canned:
            self.send(*self.server.canned)
        else:
            self.send(200, json.dumps(self.server.replies()[self.path.partition("?")[0]]).encode())
