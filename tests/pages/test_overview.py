def test_an_empty_store_says_what_to_do(open_page, empty_home):
    assert "no costs here yet" in open_page("overview", empty_home).info[0].value
