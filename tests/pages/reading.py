"""What a person would read on a page that AppTest has run."""

import re

_KINDS = ("title", "subheader", "markdown", "caption", "text", "info", "warning", "error", "success")


def unescaped(markdown):
    return re.sub(r"\\(\W|_)|(?<![\w`])(`+) (\S+) \2", lambda found: found[1] or found[3], markdown)


def words(app):
    """All the page's sentences, one to a line."""
    found = [element.value for kind in _KINDS for element in getattr(app, kind)]
    return unescaped("\n".join([*found, *(box.label for box in (*app.expander, *app.status))]))


def tiles(app):
    return {unescaped(tile.label): unescaped(tile.value) for tile in app.metric}


def rows(app, place=0):
    """A table's rows, with `_micros` columns in dollars as they are shown."""
    return app.dataframe[place].value.drop(columns="open row", errors="ignore").to_dict("records")
