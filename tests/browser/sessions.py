"""A visitor with no browser: the app's own protocol over its WebSocket, with any headers. Many fit in one process."""

from contextlib import contextmanager

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

TIMEOUT_SECONDS = 300


@contextmanager
def session(address, headers):
    """Yield `visit(page, query)`, which runs a page and returns the elements that it drew, by kind."""
    stream = f"{address.replace('http', 'ws', 1)}/_stcore/stream"
    options = {"proxy": None, "max_size": None, "ping_interval": None, "open_timeout": TIMEOUT_SECONDS}
    with connect(stream, additional_headers=headers, subprotocols=["streamlit"], **options) as socket:

        def visit(page, query=""):
            request, drawn = BackMsg(), {}
            request.rerun_script.page_name, request.rerun_script.query_string = page, query
            socket.send(request.SerializeToString())
            while (reply := ForwardMsg.FromString(socket.recv(TIMEOUT_SECONDS))).WhichOneof(
                "type"
            ) != "script_finished":
                if kind := reply.delta.new_element.WhichOneof("type"):
                    drawn.setdefault(kind, []).append(getattr(reply.delta.new_element, kind))
            return drawn

        yield visit
