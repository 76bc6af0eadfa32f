"""What can go wrong in a call, and how to tell a person what to do about it."""

from collections.abc import Iterator
from contextlib import contextmanager

from boto3.exceptions import Boto3Error
from botocore import exceptions, parsers

from cost_core.collect.permissions import action
from cost_core.errors import InputError

FAILURES = (
    exceptions.BotoCoreError,
    exceptions.ClientError,
    parsers.ResponseParserError,
    Boto3Error,
    InputError,
    OSError,
)

_DENIED = ("AccessDenied", "UnauthorizedOperation", "Forbidden", "403")
_BAD_CREDENTIALS = (
    "ExpiredToken",
    "RequestExpired",
    "InvalidClientTokenId",
    "UnrecognizedClient",
    "InvalidAccessKeyId",
    "InvalidSignature",
    "SignatureDoesNotMatch",
    "AuthFailure",
)
_THROTTLED = ("Throttl", "TooManyRequests", "RequestLimitExceeded", "LimitExceeded", "SlowDown")
_MISSING = ("EntityNotFound", "ResourceNotFound")
_UNKNOWN_CALL = ("UnknownOperation", "InvalidAction", "UnsupportedOperation", "NotImplemented", "404", "501")
# Where one of these is not offered, either there is nothing of its kind to pay for or no figure rests on it.
_DISPENSABLE = (
    "GetTriggers",
    "ListCrawlers",
    "ListSessions",
    "GetDevEndpoints",
    "ListSteps",
    "GetAutoTerminationPolicy",
    "ListApplications",
    "ListVirtualClusters",
    "GetMetricData",
    "GetProducts",
)
ODD_REPLIES = (KeyError, TypeError, ValueError)


def code(failure: BaseException) -> str:
    return str(failure.response.get("Error", {}).get("Code", "")) if isinstance(failure, exceptions.ClientError) else ""


def is_denial(failure: BaseException) -> bool:
    return code(failure).startswith(_DENIED)


@contextmanager
def unless_deleted() -> Iterator[None]:
    """It is no failure when something that was listed a moment ago has gone."""
    try:
        yield
    except exceptions.ClientError as failure:
        if not code(failure).startswith(_MISSING):
            raise


def is_not_offered(failure: BaseException) -> bool:
    """Whether a call that we can do without does not exist here, as dev endpoints do not in Glue's newer regions."""
    operation = getattr(failure, "operation_name", None)
    if operation == "GetDevEndpoints" and any(
        each in str(failure) for each in ("disabled", "not supported", "no longer")
    ):
        return True
    return operation in _DISPENSABLE and code(failure).startswith(_UNKNOWN_CALL)


def is_passing(failure: BaseException) -> bool:
    """Whether the same call may well succeed next time, with nothing mended."""
    if not isinstance(failure, exceptions.ClientError):
        return isinstance(failure, exceptions.HTTPClientError)
    status = failure.response.get("ResponseMetadata", {}).get("HTTPStatusCode")
    return code(failure).startswith(_THROTTLED) or status in (500, 502, 503, 504)


def ends_source(failure: BaseException) -> bool:
    """Whether every further call would fail in the same way, and slowly."""
    if not isinstance(failure, exceptions.ClientError):
        return isinstance(failure, exceptions.BotoCoreError) and not isinstance(failure, exceptions.HTTPClientError)
    return code(failure).startswith(_BAD_CREDENTIALS)


def explain(failure: BaseException) -> str:
    """The cause and the next step. It names no resource, so that a thousand denials make one line."""
    if isinstance(failure, exceptions.ClientError):
        return _explain_reply(failure)
    if isinstance(failure, exceptions.NoCredentialsError):
        return "No AWS credentials were found. Run `aws configure` or `aws sso login`, or set AWS_PROFILE."
    if isinstance(failure, exceptions.NoRegionError):
        return "No region is set. Set AWS_DEFAULT_REGION, or `regions` under [collect] in sparkcost.toml."
    if isinstance(failure, ODD_REPLIES) and not isinstance(failure, FAILURES):
        return f"A reply was not as AWS documents it ({failure!r}). Please report this."
    if isinstance(failure, exceptions.ConnectionError | exceptions.HTTPClientError):
        return f"{failure}. Check the network, any proxy, and that the service exists in this region."
    if isinstance(failure, InputError):
        return str(failure)
    return f"{str(failure)[:300].rstrip('.')}. `sparkcost doctor` checks the set-up."


def _explain_reply(failure: exceptions.ClientError) -> str:
    needed = action(failure.response.get("Service", "sts"), failure.operation_name)
    said = str(failure.response.get("Error", {}).get("Message") or "")[:300].rstrip(".")
    if "not enabled for cost explorer" in said.lower():
        return "Cost Explorer is not enabled. Open it once in the billing console, and wait a day."
    if is_not_offered(failure):
        return f"{needed} is not offered here, and was left out."
    if is_denial(failure):
        return f"Access was denied. Allow {needed}; `sparkcost iam-policy` prints the whole policy."
    if code(failure).startswith(_BAD_CREDENTIALS):
        return (
            f"The credentials have expired or are not valid here ({code(failure)}). Renew them, for example with "
            "`aws sso login`, and collect again."
        )
    if code(failure).startswith(_THROTTLED):
        return f"AWS kept throttling {needed}. The next collection goes on from here."
    detail = f": {said}" if said and not said.startswith("<") else ""  # a proxy answers with a web page
    return f"{needed} failed with {code(failure)}{detail}. The next collection tries again."
