from streamlit.testing.v1 import AppTest

from tests.collect.account import at


def page(home):
    from cost_core.ui.collect import collect_panel

    collect_panel(home, "admin@example.com")


def test_aws_is_called_only_when_the_button_is_pressed(account, aws, home, configure, costs):
    configure('[collect]\nsources = ["glue", "emr-eks"]')
    account.add_job("load")
    account.add_run("load", at(1))
    aws.refuse("emr-containers.*", "AccessDeniedException")

    app = AppTest.from_function(page, args=(home,), default_timeout=120).run()
    assert not aws.calls

    app.button("collect_now").click().run()
    assert app.error and "Allow emr-containers:ListVirtualClusters" in app.text[0].value
    assert costs("job") == {"load": 4.4}

    aws.calls.clear()
    assert app.run().error and not aws.calls
