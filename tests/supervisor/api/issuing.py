"""An OpenID Connect issuer on loopback, whose keys and health a test controls."""

import json
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import jwt
from cryptography.hazmat.primitives.asymmetric import ec


class SigningKey:
    def __init__(self):
        self.private, self.id = ec.generate_private_key(ec.SECP256R1()), uuid.uuid4().hex
        public = jwt.algorithms.ECAlgorithm.to_jwk(self.private.public_key(), as_dict=True)
        self.published = public | {"kid": self.id}


class FakeIssuer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.keys, self.fetches, self.is_down = [SigningKey()], 0, False
        self.answering = threading.Event()
        self.answering.set()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.answering.set()
        self.shutdown()
        self.server_close()

    def claims(self, **claims):
        usual = {"iss": self.url, "aud": "mesh", "sub": "user-1", "exp": time.time() + 600}
        return {name: value for name, value in (usual | claims).items() if value is not None}

    def token(self, key=None, kid=None, **claims):
        key = key or self.keys[0]
        return jwt.encode(self.claims(**claims), key.private, "ES256", {"kid": kid or key.id})


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        issuer = self.server
        body = {"keys": [key.published for key in issuer.keys]}
        if self.path != "/keys":
            issuer.fetches += 1
            body = {"issuer": issuer.url, "jwks_uri": f"{issuer.url}/keys"}
        issuer.answering.wait()
        self.send_response(503 if issuer.is_down else 200)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass
