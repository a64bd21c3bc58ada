"""tenant.py behind each outside engine: `hook.py lines` for `exec`, or `hook.py PORT`."""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tenant import sync


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        reply = json.dumps(sync(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))).encode()
        self.send_response(200)
        self.end_headers()
        self.wfile.write(reply)


if sys.argv[1].isdigit():
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
else:
    for line in sys.stdin:
        print(json.dumps(sync(json.loads(line))), flush=True)
