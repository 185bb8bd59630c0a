"""A stand-in for the Agones sidecar on loopback. It refuses calls that Agones does not define."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

LIST = "/v1beta1/lists/players"
# The keys that each call's body may have. All their values are strings.
CALLS = {
    "POST /ready": set(),
    "POST /health": set(),
    "POST /allocate": set(),
    "POST /shutdown": set(),
    "GET /gameserver": None,
    "PUT /metadata/annotation": {"key", "value"},
    f"GET {LIST}": None,
    f"PATCH {LIST}": {"capacity"},
    f"POST {LIST}:addValue": {"value"},
    f"POST {LIST}:removeValue": {"value"},
}
STATES = {"POST /ready": "Ready", "POST /allocate": "Allocated", "POST /shutdown": "Shutdown"}


class StandIn(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.port = self.server_address[1]
        self.state = "Scheduled"
        self.address = "127.0.0.1"
        self.ports = [{"name": "game", "port": 7042}]
        self.annotations = {}
        self.capacity, self.values, self.declares_list = 32, [], True
        self.calls, self.undefined = [], []
        # Calls that are hung up on, without and with their effect; and an answer to give to all.
        self.deaf_to, self.mute_to, self.babble = set(), set(), None
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()
        assert not self.undefined

    def answer(self, call, body):
        keys = None if body is None else set(body)
        if CALLS.get(call, "none") != keys or not all(type(body[k]) is str for k in keys or ()):
            self.undefined.append((call, body))
            return 404, {"code": 5, "message": "Not Found", "details": []}
        self.calls.append(call)
        self.state = STATES.get(call, self.state)
        if call == "GET /gameserver":
            return 200, self._game_server()
        if call == "PUT /metadata/annotation":
            self.annotations[f"agones.dev/sdk-{body['key']}"] = body["value"]
        return self._use_list(call, body) if LIST in call else (200, {})

    def _use_list(self, call, body):
        value = (body or {}).get("value")
        full = len(self.values) >= self.capacity
        if (
            not self.declares_list
            or (call.endswith("addValue") and (full or value in self.values))
            or (call.endswith("removeValue") and value not in self.values)
        ):
            return 500, {"code": 2, "message": "out of range, or not found", "details": []}
        if call.startswith("PATCH"):
            self.capacity = int(body["capacity"])
        elif call.endswith("addValue"):
            self.values.append(value)
        elif call.endswith("removeValue"):
            self.values.remove(value)
        return 200, {"name": "players", **self._list()}

    def _list(self):
        return {"capacity": str(self.capacity), "values": self.values}

    def _game_server(self):
        return {
            "object_meta": {"name": "city", "generation": "1", "annotations": self.annotations},
            "spec": {"health": {"disabled": False, "period_seconds": 5}},
            "status": {
                "state": self.state,
                "address": self.address,
                "addresses": [],
                "ports": self.ports,
                "players": None,
                "counters": {},
                "lists": {"players": self._list()} if self.declares_list else {},
            },
        }


class Handler(BaseHTTPRequestHandler):
    def handle_call(self):
        server, call = self.server, f"{self.command} {self.path}"
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if call in server.deaf_to:
            return
        status, answer = server.answer(call, json.loads(data) if data else None)
        if call not in server.mute_to:
            self.send_response(status)
            self.end_headers()
            self.wfile.write(server.babble or json.dumps(answer).encode())

    do_GET = do_POST = do_PUT = do_PATCH = handle_call

    def log_message(self, *_):
        pass
