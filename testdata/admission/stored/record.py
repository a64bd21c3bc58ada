#!/usr/bin/env python3
"""Records what a real control plane makes of the cases here, one line for each.

    record.py stored sent.yaml > stored.jsonl
    record.py made ../made/makers.yaml > ../made/made.jsonl

KUBECONFIG names a new cluster whose admission plugins ServiceAccount, Priority and DefaultTolerationSeconds are off.
For `made`, it runs all of Kubernetes' controllers and Argo Workflows' own, and no kubelet or scheduler.
What differs from run to run is written as "?".
"""

import json
import re
import subprocess
import sys
import time
from typing import Any

import yaml

VOLATILE = re.compile(
    r"creationTimestamp|managedFields|uid|last\w*TransitionTime|nodePort|healthCheckNodePort|.*controller-uid"
    r"|.*-hash|pod-template-generation|.*/(revision|max-replicas|cronjob-scheduled-timestamp|node-id|node-name)"
    r"|.*/default-container"
)


def kubectl(*arguments: str, sent: Any = None) -> Any:
    command = ["kubectl", *arguments, "--output=json", "--show-managed-fields"]
    return json.loads(subprocess.check_output(command, input=json.dumps(sent), text=True))


def apply(sent: Any, *options: str) -> Any:
    return kubectl("apply", "--server-side", "--validate=false", "--filename=-", *options, sent=sent)


def mask(value: Any) -> Any:
    if isinstance(value, list):
        return [mask(item) for item in value]
    if isinstance(value, dict):
        return {key: "?" if VOLATILE.fullmatch(key) else mask(field) for key, field in value.items()}
    if isinstance(value, str) and re.fullmatch(r"IPv4|only-node|10\.96\..*", value):
        return "?"
    return value


def write(sent: Any, key: str, value: Any) -> None:
    name = f"{sent['kind']}/{sent['metadata']['name']}"
    print(json.dumps({"case": name, key: value}, separators=(",", ":"), sort_keys=True))


def record_stored(cases: list[Any]) -> None:
    for sent in cases:
        stored = mask(apply(sent, "--dry-run=server"))
        stored["metadata"].pop("namespace", None)
        # Only a manifest with nothing but a name has none, and an applier adds labels to that.
        stored["metadata"]["managedFields"] = "?"
        if sent["kind"] == "EndpointSlice":
            stored["addressType"] = sent["addressType"]
        if sent["kind"] in ("APIService", "CustomResourceDefinition"):
            stored["status"] = "?"
        if sent["kind"] == "CustomResourceDefinition":
            apply(sent)
            time.sleep(5)
        write(sent, "stored", stored)


def without_executor(spec: Any) -> None:
    """Takes out of a Workflow's pod what beget does not claim to know."""
    for key in ("containers", "initContainers"):
        spec[key] = [container for container in spec[key] if container["name"] not in ("init", "wait")]
        for container in spec[key]:
            container["env"] = [one for one in container["env"] if one["name"] == "ARGO_CONTAINER_NAME"]
    for container in spec["containers"]:
        container["command"] = "?"
    if not spec["initContainers"]:
        del spec["initContainers"]


def grouped(children: list[Any]) -> list[Any]:
    """The first of each set of replicas, with their number, and with the name that beget would give it."""
    groups: dict[str, Any] = {}
    for child in children:
        metadata = child["metadata"]
        name = metadata["name"]
        if child["kind"] == "ReplicaSet":
            metadata["name"] = re.sub(r"\w+$", "5555555555", name)
        elif child["kind"] == "Job":
            child = json.loads(json.dumps(child).replace(name, re.sub(r"\d+$", "30000000", name)))
        elif "workflows.argoproj.io/workflow" in metadata.get("labels", {}):
            metadata["name"] = re.sub(r"\d+$", "1000000000", name)
        elif "generateName" in metadata and metadata["ownerReferences"][0]["kind"] != "StatefulSet":
            metadata["name"] = name[:-5] + "xxxxx"
        group = groups.setdefault(re.sub(r"\d+$", "", metadata["name"]), {"count": 0, "names": [], "object": child})
        group["count"] += 1
        if "ownerReferences" not in metadata:
            group["names"].append(name)
    return list(groups.values())


def record_made(cases: list[Any]) -> None:
    apply({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "only-node"}})
    uids = [apply(sent)["metadata"]["uid"] for sent in cases]
    time.sleep(70)  # A CronJob is due at the next minute.
    found = kubectl("get", "persistentvolumeclaims,replicasets,jobs,pods")["items"]
    for sent, uid in zip(cases, uids, strict=True):
        children = []
        for child in found:
            owners = [owner["uid"] for owner in child["metadata"].get("ownerReferences", [])]
            is_claim_of_set = sent["kind"] == "StatefulSet" and not owners and child["kind"] == "PersistentVolumeClaim"
            if uid in owners or is_claim_of_set:
                child = mask(child)
                if sent["kind"] == "Workflow" and child["kind"] == "Pod":
                    without_executor(child["spec"])
                del child["status"], child["metadata"]["resourceVersion"]
                children.append(child)
        write(sent, "made", grouped(children))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with open(sys.argv[2]) as file:
        {"stored": record_stored, "made": record_made}[sys.argv[1]](list(yaml.safe_load_all(file)))
