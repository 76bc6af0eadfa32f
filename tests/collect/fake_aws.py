"""AWS on a loopback port. Every reply is checked against botocore's model of the call before it is sent."""

import json
import re
import threading
import time
from collections import Counter
from datetime import datetime
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit
from xml.sax.saxutils import escape

import botocore.session
from botocore import xform_name
from botocore.validate import validate_parameters

_SERVICES = {"elasticmapreduce": "emr", "monitoring": "cloudwatch"}


class Refusal(Exception):
    def __init__(self, code, message="Refused", status=400):
        self.code, self.message, self.status = code, message, status


class Loopback(ThreadingHTTPServer):
    daemon_threads, request_queue_size = True, 256

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients that time out or are killed hang up."""


class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def send(self, status, body, headers=()):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **dict(headers)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class FakeAws(Loopback):
    """Answers a call such as `glue.get_jobs` from the method `glue_get_jobs` of the account that signed it."""

    def __init__(self, account, delay_seconds=0, checked=True):
        super().__init__(_Calls)
        self.accounts = {("testing", account.region): account}  # by access key and region
        self.delay_seconds, self.checked = delay_seconds, checked
        self.calls, self.faults = Counter(), []
        self.before = lambda name, parameters: None  # may raise a Refusal

    def refuse(self, pattern, code, times=10**9, message="Refused", status=400):
        left = iter(range(times))

        def before(name, parameters):
            if re.fullmatch(pattern, name) and next(left, None) is not None:
                raise Refusal(code, message, status)

        self.before = before

    def answer(self, key, region, operation, parameters):
        name = f"{operation.service_model.service_name}.{xform_name(operation.name)}"
        self.calls[name] += 1
        time.sleep(self.delay_seconds)
        self.before(name, parameters)
        account = self.accounts.get((key, region)) or self.accounts[key, "us-east-1"]
        reply = getattr(account, re.sub(r"\W", "_", name))(**parameters)
        if self.checked:
            validate_parameters(reply, operation.output_shape)
            _check_enums(reply, operation.output_shape)
        return reply


class _Calls(Handler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        key, region, signed = re.search(r"Credential=(\w+)/\d+/([\w-]+)/([\w-]+)", str(self.headers)).groups()
        model = _model(_SERVICES.get(signed, signed))
        is_xml = model.resolved_protocol in ("query", "ec2")
        try:
            operation, parameters = self._request(model, body)
            reply = self.server.answer(key, region, operation, parameters)
        except Refusal as refusal:
            return self._refuse(refusal, model.resolved_protocol)
        except Exception as fault:
            self.server.faults.append(repr(fault))
            return self._refuse(Refusal("FaultOfTheFake", repr(fault)), model.resolved_protocol)
        if not is_xml:
            return self.send(200, json.dumps(reply, default=datetime.timestamp).encode())
        inner, wrapper = _xml(reply, operation.output_shape), operation.output_shape.serialization.get("resultWrapper")
        return self.send(200, f"<Reply>{f'<{wrapper}>{inner}</{wrapper}>' if wrapper else inner}</Reply>".encode())

    do_GET = do_POST

    def _request(self, model, body):
        if model.resolved_protocol == "json":
            return model.operation_model(self.headers["X-Amz-Target"].rpartition(".")[2]), json.loads(body)
        if model.resolved_protocol != "rest-json":
            form = {name: values[0] for name, values in parse_qs(body.decode()).items()}
            return model.operation_model(form["Action"]), form
        address = urlsplit(self.path)
        for operation in map(model.operation_model, model.operation_names):
            route = re.sub(r"\{(\w+)\+?\}", r"(?P<\1>[^/]+)", operation.http["requestUri"])
            if operation.http["method"] == self.command and (found := re.fullmatch(route, address.path)):
                names = {shape.serialization.get("name"): name for name, shape in operation.input_shape.members.items()}
                given = found.groupdict() | {name: values[0] for name, values in parse_qs(address.query).items()}
                return operation, {names[name]: unquote(text) for name, text in given.items()} | json.loads(
                    body or "{}"
                )
        raise LookupError(self.path)

    def _refuse(self, refusal, protocol):
        error = f"<Error><Code>{refusal.code}</Code><Message>{escape(refusal.message)}</Message></Error>"
        bodies = {"query": f"<Reply>{error}</Reply>", "ec2": f"<Response><Errors>{error}</Errors></Response>"}
        body = bodies.get(protocol, json.dumps({"__type": refusal.code, "message": refusal.message}))
        self.send(refusal.status, body.encode())


@cache
def _model(service):
    return botocore.session.get_session().get_service_model(service)


def _check_enums(value, shape):
    if shape.type_name == "structure":
        for name, inner in value.items():
            _check_enums(inner, shape.members[name])
    elif shape.type_name == "list":
        for inner in value:
            _check_enums(inner, shape.member)
    elif getattr(shape, "enum", None):
        assert value in shape.enum, f"{value} is no {shape.name}"


def _xml(value, shape):
    if shape.type_name == "structure":
        named = ((shape.members[name].serialization.get("name", name), name) for name in value)
        return "".join(f"<{tag}>{_xml(value[name], shape.members[name])}</{tag}>" for tag, name in named)
    if shape.type_name == "list":
        return "".join(f"<item>{_xml(inner, shape.member)}</item>" for inner in value)
    return value.isoformat() if isinstance(value, datetime) else escape(str(value))
