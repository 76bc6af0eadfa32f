from tests.insights.planted import own_planted_home, planted, planted_home  # noqa: F401
