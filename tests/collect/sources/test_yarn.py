import ssl

import pytest
import trustme

from cost_core.collect import resource_manager
from cost_core.errors import InputError
from cost_core.settings.collect import Yarn
from cost_core.times import to_ms
from tests.collect.account import at
from tests.collect.fake_yarn import FakeYarn

HOUR_USD = 2 * (0.192 + 0.048)
FREE_VOLUMES = '[allocation]\nidle = "separate"\n[pricing.rates]\n"ebs:gp2" = 0\n"ebs:gp3" = 0\n'
MISSED = "SELECT from_ms, to_ms FROM store.yarn_windows WHERE missed ORDER BY ALL"


@pytest.fixture
def cluster(account, yarn, configure):
    configure(f"{FREE_VOLUMES}[collect.yarn]\nport = {yarn.server_port}")
    return account.add_cluster("j-SHARED", at(1))


def test_applications_share_their_cluster_across_polls(cluster, yarn, collect, costs, clock, stored):
    yarn.submit("sales", at(1), hours=2)
    slow = yarn.submit("risk", at(1, 1), hours=None)
    clock(at(1, 4))
    collect("emr,yarn")
    yarn.finish(slow, hours=6)
    clock(at(1, 10))
    collect("emr,yarn")

    assert costs("team") == pytest.approx({"sales": HOUR_USD, "risk": 3 * HOUR_USD, "Idle": 6 * HOUR_USD})
    assert stored(MISSED) == []


def test_dropped_applications_and_the_time_after_the_last_poll_are_unmatched(cluster, yarn, collect, costs, clock):
    yarn.kept = 2
    yarn.submit("sales", at(1), hours=1)
    clock(at(1, 2))
    collect("emr,yarn")
    for hour in (3, 4, 5):
        yarn.submit("risk", at(1, hour), hours=1)
    clock(at(1, 8))
    assert "dropped applications" in collect("emr,yarn")
    cluster.end(at(1, 10))
    clock(at(1, 12))
    collect("emr,yarn")

    assert costs("cluster", "unmatched_usd") == pytest.approx({"j-SHARED": (3 + 2) * HOUR_USD})


def test_time_in_which_yarn_could_not_be_asked_is_missed_until_it_answers(cluster, yarn, collect, costs, clock):
    yarn.submit("sales", at(1), hours=1)
    clock(at(1, 2))
    collect("emr,yarn")
    yarn.canned = (503, b"")
    clock(at(1, 6))
    assert "status 503" in collect("emr,yarn", exit_code=1)
    assert costs("cluster", "unmatched_usd") == pytest.approx({"j-SHARED": 4 * HOUR_USD})

    yarn.canned = None
    collect("yarn")
    assert costs("cluster", "unmatched_usd") == {"j-SHARED": 0}


def test_nobody_pays_for_an_application_that_acls_hide(cluster, yarn, collect, clock, stored):
    yarn.submit("sales", at(1))
    yarn.submit("hidden", at(1)).update(startedTime=0, finishedTime=0, elapsedTime=0)
    clock(at(1, 2))

    assert "ACLs" in collect("yarn", exit_code=1)
    assert stored("SELECT from_ms, to_ms, missed FROM store.yarn_windows") == [(to_ms(at(1)), to_ms(at(1, 2)), True)]


def test_a_restart_loses_the_time_since_the_last_poll(cluster, yarn, collect, clock, stored):
    yarn.submit("sales", at(1), hours=1)
    clock(at(1, 2))
    collect("yarn")
    yarn.restart(at(1, 5))
    yarn.submit("risk", at(1, 6), hours=1)
    clock(at(1, 8))
    collect("yarn")

    assert stored(MISSED) == [(to_ms(at(1, 2)), to_ms(at(1, 5)))]


@pytest.mark.parametrize(("kept", "missed"), [(1000, []), (1, [(to_ms(at(1)), to_ms(at(1, 3)))])])
def test_at_the_first_poll_an_unused_number_is_no_dropped_application(cluster, yarn, collect, stored, kept, missed):
    yarn.kept = kept
    yarn.submit("sales", at(1), hours=1)
    yarn.submitted += 1
    yarn.submit("sales", at(1, 2), hours=1)
    collect("yarn")

    assert stored(MISSED) == missed


def test_the_settings_can_name_a_standby_and_skip_a_cluster(account, aws, yarn, configure, collect, stored):
    account.add_cluster("j-NAMED", at(1))
    account.add_cluster("j-PRIVATE", at(1))
    yarn.submit("sales", at(1))
    with FakeYarn() as broken, FakeYarn() as standby:
        broken.canned, standby.active = (500, b""), yarn.url
        configure(f'[collect.yarn]\nskip = ["*private"]\nurls = {{ j-NAMED = ["{broken.url}", "{standby.url}"] }}')
        collect("yarn")

    assert stored("SELECT cluster, name FROM store.runs") == [("j-NAMED", "sales")]
    assert not aws.calls["emr.describe_cluster"]


def test_tls_needs_the_private_ca(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    authority, context, server = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), FakeYarn()
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    server.socket = context.wrap_socket(server.socket, server_side=True)
    urls, trusting = [f"https://127.0.0.1:{server.server_port}"], Yarn(ca_file=str(tmp_path / "ca.pem"))
    with server, FakeYarn() as plain:
        assert b"totalMB" in resource_manager.fetch(urls, "metrics", trusting)
        with pytest.raises(InputError, match="Set `ca_file`"):
            resource_manager.fetch(urls, "metrics", Yarn())
        with pytest.raises(InputError, match=r"`ca_file`.* is no file"):
            resource_manager.fetch(urls, "metrics", Yarn(ca_file=str(tmp_path / "other.pem")))
        server.active = plain.url
        with pytest.raises(InputError, match="from TLS to plain HTTP"):
            resource_manager.fetch(urls, "metrics", trusting)


@pytest.mark.parametrize(
    ("canned", "cause"),
    [
        ((307, b"", {"Refresh": "3"}), "on standby"),
        ((200, b"Can not find any active RM."), "on standby"),
        ((307, b"", {"Location": "/ws/v1/cluster/apps"}), "on standby"),
        ((302, b"", {"Location": "/login"}), "redirects away"),
        ((401, b""), "wants a login"),
        ((200, b"{" + b" " * 2**20), "past the limit of 1 MB"),
        (None, "timed out after 0.2 s"),
    ],
)
def test_a_reply_that_is_no_list_is_explained(yarn, monkeypatch, canned, cause):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(resource_manager, "MAX_REPLY_BYTES", 2**20)
    yarn.canned, yarn.delay_seconds = canned, 0 if canned else 2
    with pytest.raises(InputError, match=cause):
        resource_manager.fetch([yarn.url], "apps", Yarn(timeout_seconds=10 if canned else 0.2))


def test_an_address_is_taken_from_a_cluster_unless_an_emulator_made_it_up():
    name, real = "primary.invalid", "elasticmapreduce.us-east-1.amazonaws.com"
    assert resource_manager.own_url(name, real, Yarn()) == f"http://{name}:8088"
    assert resource_manager.own_url(name, real, Yarn(tls=True)) == f"https://{name}:8090"
    assert resource_manager.own_url(name, "127.0.0.1", Yarn()) is None
