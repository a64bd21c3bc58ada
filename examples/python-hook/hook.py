"""A Metacontroller hook for Queues. `hook.py PORT` serves it, and `hook.py schema` prints its model's schema."""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from pydantic import BaseModel, ConfigDict, Field


class QueueSpec(BaseModel):
    """Workers that drain one queue."""

    model_config = ConfigDict(extra="forbid")

    image: str = Field(description="The worker's image.")
    workers: int = Field(default=1, ge=0, le=50, description="How many to run.")


def sync(request: dict[str, Any]) -> dict[str, Any]:
    name = request["parent"]["metadata"]["name"]
    spec = QueueSpec.model_validate(request["parent"]["spec"])
    labels = {"queue": name}
    container = {"name": "worker", "image": spec.image, "env": [{"name": "QUEUE", "value": name}]}
    deployment = {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": f"{name}-workers"},
        "spec": {
            "replicas": spec.workers,
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": {"containers": [container]}},
        },
    }
    return {"status": {"deployments": len(request["children"]["Deployment.apps/v1"])}, "children": [deployment]}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        reply = json.dumps(sync(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(reply)


if __name__ == "__main__":
    if sys.argv[1] == "schema":
        print(json.dumps(QueueSpec.model_json_schema(), indent=2))
    else:
        ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
