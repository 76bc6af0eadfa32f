"""The app as AppTest needs it: a script with no `pages` folder beside it."""

from cost_core.ui import shell

shell.run()
