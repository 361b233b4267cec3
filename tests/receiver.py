"""An endpoint for webhooks, which checks them with the Standard Webhooks library."""

import base64
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook

SECRET = "whsec_" + base64.b64encode(bytes(range(32))).decode()


class Receiver:
    def __init__(self, **settings):
        self.status = 204
        self.answering = threading.Event()
        self.answering.set()
        self.tried = []
        """The id of every well-signed message that came."""
        self.accepted = []
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                length = int(self.headers["content-length"])
                if len(body := self.rfile.read(length)) < length:
                    return  # The sender died or gave up halfway.
                message, status = Webhook(SECRET).verify(body, dict(self.headers)), receiver.status
                receiver.tried.append(self.headers["webhook-id"])
                receiver.answering.wait()
                if status < 300:
                    receiver.accepted.append(message)
                self.send_response(status)
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.socket.listen(128)
        url = f"http://127.0.0.1:{self._server.server_port}/hook"
        self.settings = {"url": url, "secret": SECRET, **settings}

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.answering.set()
        self._server.shutdown()
        self._server.server_close()

    def states_of(self, request_id):
        data = [message["data"] for message in self.accepted]
        return [each["state"] for each in data if each["request_id"] == request_id]
