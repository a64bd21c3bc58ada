#!/usr/bin/env python3
"""Writes kubernetes.jsonl, the API server's own schemas without their descriptions.

    schemas/kubernetes.py "$(tests/conformance/cluster.sh up DIR)" > schemas/kubernetes.jsonl
    schemas/kubernetes.py KUBECONFIG schemas/kubernetes.jsonl > schemas/kubernetes-1.37.jsonl

The first line has the server's version and the kinds that it stores. Each further line is one definition, as
[name, schema], so that beget parses only the ones that a render uses. The file of any release but the default
leaves out the definitions that the default's file has too.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

PREFIX = "#/components/schemas/"
DROPPED = ("description", "x-kubernetes-group-version-kind", "x-kubernetes-unions")


def get(kubeconfig: str, path: str) -> Any:
    return json.loads(subprocess.check_output(["kubectl", "--kubeconfig", kubeconfig, "get", "--raw", path]))


def short(name: str) -> str:
    """io.k8s.api.apps.v1.Deployment becomes apps.v1.Deployment."""
    return ".".join(name.split(".")[-3:])


def slim(schema: dict[str, Any], used: list[str]) -> dict[str, Any]:
    """Drops prose and Go's zero values, and adds the definitions that the schema refers to to `used`."""
    result = {key: value for key, value in schema.items() if key not in DROPPED}
    if result.get("default") in ({}, "", 0):
        del result["default"]
    if "allOf" in result:
        (only,) = result.pop("allOf")
        result.update(only)
    if "$ref" in result:
        used.append(result["$ref"].removeprefix(PREFIX))
        result["$ref"] = short(used[-1])
    if "properties" in result:
        result["properties"] = {key: slim(value, used) for key, value in result["properties"].items()}
    for key in ("items", "additionalProperties"):
        if isinstance(result.get(key), dict):
            result[key] = slim(result[key], used)
    return result


def compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), sort_keys=True)


def main(kubeconfig: str, shared: set[str]) -> None:
    definitions: dict[str, Any] = {}
    kinds: list[list[Any]] = []
    used: list[str] = []
    for path in sorted(get(kubeconfig, "/openapi/v3")["paths"]):
        if path != "api/v1" and not (path.startswith("apis/") and path.count("/") == 2):
            continue
        schemas = get(kubeconfig, f"/openapi/v3/{path}")["components"]["schemas"]
        definitions.update(schemas)
        group, _, version = path.split("/", 1)[1].rpartition("/")
        for resource in get(kubeconfig, f"/{path}")["resources"]:
            if "/" in resource["name"] or "patch" not in resource["verbs"]:
                continue
            wanted = {"group": group, "version": version, "kind": resource["kind"]}
            name = next(key for key, value in schemas.items() if wanted in value.get(DROPPED[1], []))
            kinds.append([group, version, resource["kind"], resource["name"], resource["namespaced"], short(name)])
            used.append(name)
    kept: dict[str, Any] = {}
    while used:
        name = used.pop()
        if short(name) not in kept:
            kept[short(name)] = slim(definitions[name], used)
    kept["api.resource.Quantity"] = {"type": ["string", "number"], "format": "quantity"}
    kept["util.intstr.IntOrString"] = {"x-kubernetes-int-or-string": True, "format": "int32"}
    head = {"version": get(kubeconfig, "/version")["gitVersion"], "kinds": sorted(kinds)}
    print(compact(head))
    for definition in sorted(kept.items()):
        if compact(definition) not in shared:
            print(compact(definition))


if __name__ == "__main__":
    if len(sys.argv) == 2:
        main(sys.argv[1], set())
    elif len(sys.argv) == 3:
        main(sys.argv[1], set(Path(sys.argv[2]).read_text().splitlines()))
    else:
        sys.exit(__doc__)
