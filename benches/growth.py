"""Repositories in which many things must be matched with many others, to show that none is compared with all."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

STARLARK = "version: 1\nkinds: {T.example.com: {starlark: t.star}}\n"


@dataclass(frozen=True)
class Shape:
    name: str
    size: int
    write: Callable[[Path, int], None]
    # What `beget render --diff` must say of it, so that the work is known to have been done.
    says: str
    code: int = 0


def manifest(api_version: str, kind: str, name: str, namespace: str = "shop", **fields: object) -> dict[str, object]:
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": namespace}, **fields}


def write(folder: Path, settings: str, objects: Iterable[dict[str, object]]) -> None:
    (folder / "parents").mkdir(parents=True)
    (folder / "beget.yaml").write_text(settings)
    (folder / "parents/all.yaml").write_text("".join(f"---\n{json.dumps(one)}\n" for one in objects))


def bad_children(folder: Path, size: int) -> None:
    write(folder, STARLARK, [manifest("example.com/v1", "T", "t", spec={"names": [f"Bad{i}" for i in range(size)]})])
    (folder / "t.star").write_text("""\
def expand(parent, ctx):
    return [{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}} for name in parent["spec"]["names"]]
""")


def listing_parents(folder: Path, size: int) -> None:
    spec = {"a": [1, 2, 3], "b": {"c": "d"}}
    write(folder, STARLARK, (manifest("example.com/v1", "T", f"t{i}", spec=spec) for i in range(size)))
    (folder / "t.star").write_text("""\
def expand(parent, ctx):
    data = {"peers": str(len(ctx.list("example.com/v1", "T")))}
    return [{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": parent["metadata"]["name"]}, "data": data}]
""")


def missing_references(folder: Path, size: int) -> None:
    objects = []
    for index in range(size):
        backend = {"service": {"name": f"web-{index}x", "port": {"number": 80}}}
        objects.append(manifest("networking.k8s.io/v1", "Ingress", f"i{index}", spec={"defaultBackend": backend}))
        objects.append(manifest("v1", "Service", f"web-{index}", spec={"ports": [{"port": 80}]}))
    write(folder, "version: 1\n", objects)


def named_patches(folder: Path, size: int) -> None:
    patch = "[{op: add, path: /data/patched, value: here}]"
    patches = [{"target": {"kind": "ConfigMap", "name": f"c{i}"}, "patch": patch} for i in range(size)]
    objects = (manifest("v1", "ConfigMap", f"c{i}", f"n{i % 50}", data={"a": "b"}) for i in range(5 * size))
    write(folder, json.dumps({"version": 1, "patches": patches}), objects)


def services_beside_deployments(folder: Path, size: int) -> None:
    objects = []
    for index in range(size):
        labels = {"app": f"web-{index}", "part-of": "shop"}
        container = {"name": "web", "image": "web", "ports": [{"name": "http", "containerPort": 80}]}
        template = {"metadata": {"labels": labels}, "spec": {"containers": [container]}}
        deployment = {"selector": {"matchLabels": labels}, "template": template}
        port = {"port": 80, "targetPort": "http" if index else "htp"}
        objects.append(manifest("apps/v1", "Deployment", f"web-{index}", spec=deployment))
        objects.append(manifest("v1", "Service", f"web-{index}", spec={"selector": labels, "ports": [port]}))
    write(folder, "version: 1\n", objects)


SHAPES = [
    Shape("Invalid children of one parent", 900, bad_children, "Bad1", code=2),
    Shape("Parents that each call `ctx.list`", 1000, listing_parents, "T/shop/t1"),
    Shape("Ingresses that miss their Service", 500, missing_references, "did you mean `web-0`?"),
    Shape("Patches by name, over 5 times as many objects", 200, named_patches, "ConfigMap"),
    Shape("Services beside Deployments in one namespace", 500, services_beside_deployments, "no port `htp`"),
]
