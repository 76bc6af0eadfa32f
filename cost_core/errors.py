"""The errors that people see. Each message names the cause and what to do next."""


class SparkCostError(Exception):
    """Work cannot go on. Pages and the CLI show the message and no traceback."""


class SettingsError(SparkCostError):
    """`sparkcost.toml` cannot be used as it is."""


class InputError(SparkCostError):
    """A file, reply or argument cannot be used as it is."""


class StoreError(SparkCostError):
    """The store cannot be read or written."""


class LedgerError(SparkCostError):
    """The ledger does not add up, so it was not published."""
