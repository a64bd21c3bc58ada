"""A stand-in for Metacontroller 4.17, written from its source.

It syncs every parent of every controller in the cluster of $KUBECONFIG until nothing changes, and prints what it did.
It has both apply strategies, both hook versions, finalizers and decorators. It lacks informers, customize hooks,
rolling updates, and selectors other than that of `generateSelector`.
"""

import argparse
import copy
import json
import os
import ssl
import sys
import urllib.error
import urllib.request
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

Object = dict[str, Any]

LAST_APPLIED = "metacontroller.k8s.io/last-applied-configuration"
DECORATOR = "metacontroller.k8s.io/decorator-controller"
MERGE_KEYS = ["containerPort", "port", "mountPath", "name", "uid", "ip", "path"]
RESPONSE_FIELDS = {"status", "resyncAfterSeconds", "finalized"}
MOST_ROUNDS = 10
# Only its server-side apply names a field manager. For all else, the server takes the name from this header.
USER_AGENT = "metacontroller/v0.0.0 (linux/amd64) kubernetes/$Format"

CONFIG = json.loads(Path(os.environ["KUBECONFIG"]).read_text())
# The server is on loopback, with a certificate of its own making.
OPENER = urllib.request.build_opener(
    urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=ssl._create_unverified_context())
)


class RefusedError(Exception):
    def __init__(self, code: int, message: str) -> None:
        super().__init__(f"{code} {message}")
        self.code = code


def send(method: str, url: str, body: Any, headers: dict[str, str]) -> Object:
    data = None if body is None else json.dumps(body).encode()
    try:
        with OPENER.open(urllib.request.Request(url, data, headers, method=method)) as response:
            answer: Object = json.load(response)
            return answer
    except urllib.error.HTTPError as error:
        answer = json.load(error)
        raise RefusedError(error.code, answer.get("message") or answer["error"]) from None


def api(method: str, path: str, body: Any = None, media: str = "json") -> Object:
    headers = {
        "Authorization": f"Bearer {CONFIG['users'][0]['user']['token']}",
        "Content-Type": f"application/{media}",
        "User-Agent": USER_AGENT,
    }
    return send(method, CONFIG["clusters"][0]["cluster"]["server"] + path, body, headers)


def group_path(api_version: str) -> str:
    return f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"


@cache
def resources(api_version: str) -> list[Object]:
    return [one for one in api("GET", group_path(api_version))["resources"] if "/" not in one["name"]]


def collection(item: Object) -> str:
    resource = next(one for one in resources(item["apiVersion"]) if one["kind"] == item["kind"])
    scope = f"/namespaces/{item['metadata']['namespace']}" if resource["namespaced"] else ""
    return f"{group_path(item['apiVersion'])}{scope}/{resource['name']}"


def path_of(item: Object) -> str:
    return f"{collection(item)}/{item['metadata']['name']}"


def kind_of(rule: Object) -> str:
    return str(next(one["kind"] for one in resources(rule["apiVersion"]) if one["name"] == rule["resource"]))


def list_all(rule: Object) -> list[Object]:
    items = api("GET", f"{group_path(rule['apiVersion'])}/{rule['resource']}")["items"]
    return [{**item, "apiVersion": rule["apiVersion"], "kind": kind_of(rule)} for item in items]


def qualified_name(item: Object) -> str:
    metadata = item["metadata"]
    return "/".join(filter(None, [metadata.get("namespace"), metadata["name"]]))


def merge(live: Any, last: Any, desired: Any) -> Any:
    """Dynamic apply's three-way merge."""
    if isinstance(live, dict):
        last = last if isinstance(last, dict) else {}
        desired = desired if isinstance(desired, dict) else {}
        merged = {key: value for key, value in live.items() if key in desired or key not in last}
        for key, value in desired.items():
            merged[key] = merge(live.get(key), last.get(key), value)
        return merged
    if isinstance(live, list):
        return merge_lists(live, last or [], desired or [])
    return desired


def merge_lists(live: list[Any], last: list[Any], desired: list[Any]) -> list[Any]:
    items = live + last + desired
    if not items or not all(isinstance(item, dict) for item in items):
        return desired
    key = next((key for key in MERGE_KEYS if all(key in item for item in items)), None)
    if key is None:
        return desired
    merged = merge(*({item[key]: item for item in one} for one in (live, last, desired)))
    order = [item[key] for item in live if item[key] in merged]
    for item in desired:
        if item[key] not in order:
            order.append(item[key])
    return [merged[identity] for identity in order]


def with_last_applied(item: Object, desired: Object) -> Object:
    item = copy.deepcopy(item)
    text = json.dumps(desired, sort_keys=True, separators=(",", ":"))
    item["metadata"].setdefault("annotations", {})[LAST_APPLIED] = text
    return item


@dataclass
class Sync:
    """One sync of one parent."""

    options: argparse.Namespace
    controller: Object
    parent: Object
    has_changed: bool = False

    def __post_init__(self) -> None:
        self.spec = self.controller["spec"]
        self.name = self.controller["metadata"]["name"]
        self.is_decorator = self.controller["kind"] == "DecoratorController"
        self.rules = self.spec.get("attachments" if self.is_decorator else "childResources", [])
        self.finalizer = f"metacontroller.io/{self.controller['kind'].lower()}-{self.name}"
        self.uid = self.parent["metadata"]["uid"]
        self.namespace = self.parent["metadata"].get("namespace")
        self.is_being_deleted = "deletionTimestamp" in self.parent["metadata"]

    def run(self) -> None:
        has_finalize_hook = "finalize" in self.spec["hooks"]
        if has_finalize_hook and not self.is_being_deleted and self.finalizer not in self.finalizers():
            self.patch_parent({"finalizers": [*self.finalizers(), self.finalizer]})
        observed = self.claim_children()
        response = self.call_hook("finalize" if has_finalize_hook and self.is_being_deleted else "sync", observed)
        if not self.options.lose_status:
            self.update_parent(response)
        if response.get("finalized") and self.finalizer in self.finalizers():
            self.patch_parent({"finalizers": [one for one in self.finalizers() if one != self.finalizer]})
            return
        is_collected = {"orphan", "foregroundDeletion"} & set(self.finalizers())
        if not self.is_being_deleted or (self.finalizer in self.finalizers() and not is_collected):
            self.manage_children(observed, response["attachments" if self.is_decorator else "children"])

    def finalizers(self) -> list[str]:
        return list(self.parent["metadata"].get("finalizers", []))

    def patch_parent(self, metadata: Object) -> None:
        self.store_parent(api("PATCH", path_of(self.parent), {"metadata": metadata}, "merge-patch+json"))

    def store_parent(self, parent: Object) -> None:
        self.has_changed |= parent != self.parent
        self.parent = parent

    def update_parent(self, response: Object) -> None:
        status = response.get("status")
        if self.is_decorator:
            self.patch_parent({key: response[key] for key in ("labels", "annotations") if key in response})
        else:
            status = {**(status or {}), "observedGeneration": self.parent["metadata"]["generation"]}
        if status is not None:
            patch = [{"op": "add", "path": "/status", "value": status}]
            self.store_parent(api("PATCH", path_of(self.parent) + "/status", patch, "json-patch+json"))

    def owner_reference(self) -> Object:
        identity = {key: self.parent[key] for key in ("apiVersion", "kind")}
        name = self.parent["metadata"]["name"]
        return {**identity, "name": name, "uid": self.uid, "controller": True, "blockOwnerDeletion": True}

    def with_owner(self, child: Object) -> Object:
        child = copy.deepcopy(child)
        owners = child["metadata"].setdefault("ownerReferences", [])
        if all(owner["uid"] != self.uid for owner in owners):
            owners.append(self.owner_reference())
        return child

    def claim_children(self) -> list[Object]:
        children = []
        for rule in self.rules:
            for item in list_all(rule):
                metadata = item["metadata"]
                if self.is_decorator:
                    is_marked = metadata.get("annotations", {}).get(DECORATOR) == self.name
                else:
                    is_marked = metadata.get("labels", {}).get("controller-uid") == self.uid
                owners = [owner["uid"] for owner in metadata.get("ownerReferences", []) if owner.get("controller")]
                if is_marked and owners == [self.uid]:
                    children.append(item)
                elif is_marked and not (owners or self.is_decorator or self.is_being_deleted):
                    children.append(api("PUT", path_of(item), self.with_owner(item)))
                    self.tell("adopt", item)
        return children

    def call_hook(self, name: str, observed: list[Object]) -> Object:
        hook = self.spec["hooks"][name]
        is_v2 = hook.get("version") == "v2"
        by_type: Object = {f"{kind_of(rule)}.{rule['apiVersion']}": {} for rule in self.rules}
        for child in observed:
            key = qualified_name(child) if is_v2 or not self.namespace else child["metadata"]["name"]
            by_type[f"{child['kind']}.{child['apiVersion']}"][key] = child
        parent_key, children_key = ("object", "attachments") if self.is_decorator else ("parent", "children")
        request = {
            "controller": self.controller,
            parent_key: self.parent,
            children_key: by_type,
            "related": {},
            "finalizing": name == "finalize",
        }
        response = send("POST", hook["webhook"]["url"], request, {"Content-Type": "application/json"})
        known = RESPONSE_FIELDS | {children_key} | ({"labels", "annotations"} if self.is_decorator else set())
        if is_v2 and set(response) - known:
            raise RefusedError(200, f"unknown fields {set(response) - known}")
        return response

    def manage_children(self, observed: list[Object], desired: list[Object]) -> None:
        for child in desired:
            metadata = child["metadata"]
            if self.namespace:
                metadata.setdefault("namespace", self.namespace)
            if self.is_decorator:
                metadata.setdefault("annotations", {})[DECORATOR] = self.name
            else:
                metadata.setdefault("labels", {}).setdefault("controller-uid", self.uid)
        live = {path_of(child): child for child in observed}
        wanted = {path_of(child): child for child in desired}
        for path, child in live.items():
            if path not in wanted and "deletionTimestamp" not in child["metadata"]:
                self.delete(child)
        for path, child in wanted.items():
            try:
                if path not in live:
                    self.create(child)
                elif "deletionTimestamp" not in live[path]["metadata"]:
                    self.update(live[path], child)
            except RefusedError as error:
                if error.code == 409:
                    self.has_changed = True
                else:
                    print(f"refused {child['kind']} {qualified_name(child)}: {error}")

    def create(self, child: Object) -> None:
        if self.options.server_side:
            self.apply(child)
        else:
            api("POST", collection(child), self.with_owner(with_last_applied(child, child)))
        self.tell("create", child)

    def apply(self, child: Object, query: str = "") -> Object:
        path = f"{path_of(child)}?fieldManager={self.options.field_manager}&force=true{query}"
        return api("PATCH", path, self.with_owner(child), "apply-patch+yaml")

    def update(self, live: Object, desired: Object) -> None:
        rule = next(rule for rule in self.rules if kind_of(rule) == live["kind"])
        method = rule.get("updateStrategy", {}).get("method", "OnDelete")
        if method == "OnDelete":
            return
        if self.options.server_side:
            if method == "InPlace" and LAST_APPLIED in live["metadata"].get("annotations", {}):
                api("PATCH", path_of(live), {"metadata": {"annotations": {LAST_APPLIED: None}}}, "merge-patch+json")
            updated = self.apply(desired, "&dryRun=All" if method == "Recreate" else "")
        else:
            last = json.loads(live["metadata"].get("annotations", {}).get(LAST_APPLIED, "{}"))
            updated = with_last_applied(merge(live, last, desired), desired)
            if method == "InPlace" and updated != live:
                updated = api("PUT", path_of(live), updated)
        if updated != live and method == "Recreate":
            self.delete(live)
        elif updated != live:
            self.tell("update", live)

    def delete(self, child: Object) -> None:
        api("DELETE", path_of(child), {"propagationPolicy": "Background"})
        self.tell("delete", child)

    def tell(self, verb: str, child: Object) -> None:
        self.has_changed = True
        print(verb, child["kind"], qualified_name(child))


def sync_all(options: argparse.Namespace) -> bool:
    has_changed = False
    for resource in ("compositecontrollers", "decoratorcontrollers"):
        for controller in list_all({"apiVersion": "metacontroller.k8s.io/v1alpha1", "resource": resource}):
            for rule in controller["spec"].get("resources") or [controller["spec"]["parentResource"]]:
                wanted = rule.get("labelSelector", {}).get("matchLabels", {})
                for parent in list_all(rule):
                    if not wanted.items() <= parent["metadata"].get("labels", {}).items():
                        continue
                    sync = Sync(options, controller, parent)
                    try:
                        sync.run()
                    except RefusedError as error:
                        print(f"cannot sync {parent['kind']} {qualified_name(parent)}: {error}")
                    has_changed |= sync.has_changed
    return has_changed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--server-side", action="store_true", help="as with --apply-strategy=server-side-apply")
    parser.add_argument("--field-manager", default="metacontroller")
    parser.add_argument("--lose-status", action="store_true", help="fail to write any parent's status")
    options = parser.parse_args()
    for _ in range(MOST_ROUNDS):
        if not sync_all(options):
            return
    sys.exit("it does not settle")


if __name__ == "__main__":
    main()
