#!/usr/bin/env python3
"""Plays each case of cases.yaml on a real API server of its own, and writes the two sides to pairs.jsonl.

It needs etcd, kube-apiserver, kube-controller-manager and kubectl. Afterwards, run
`UPDATE=1 cargo test --lib drift::object`, and read the change to verdicts.txt.
"""

import copy
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import yaml

HERE = Path(__file__).resolve().parent
CLUSTER = HERE.parents[1] / "tests/conformance/cluster.sh"
CONTROLLERS = "clusterrole-aggregation,deployment,persistentvolume-binder,serviceaccount,serviceaccount-token"
SERVER_SIDE = ["apply", "--server-side", "--force-conflicts"]
OWNER = {"apiVersion": "example.com/v1", "kind": "Queue", "name": "orders", "uid": "0-1", "controller": True}
# The functions for `then`. Each acts on the case's object.
SHELL = """
set -e
patch() { kubectl patch "$IT" --type="${TYPE:-merge}" --field-manager="$1" --patch="--- $2" "${@:3}"; }
edit() { patch kubectl-edit "$1"; }
strategic() { TYPE=strategic patch "$@"; }
json() { TYPE=json patch "$@"; }
status() { patch "$1" '{status: {phase: Ready}}' --subresource=status; }
await() { kubectl wait "$IT" --for="jsonpath={$1}"; }
disown() {
  kubectl get "$IT" -o json --show-managed-fields | python3 -c '
import json, sys
entries = [e for e in json.load(sys.stdin)["metadata"]["managedFields"] if sys.argv[1] not in (e["manager"], "all")]
print(json.dumps({"metadata": {"managedFields": entries or [{}]}}))' "$1" | patch nobody "$(cat)"
}
"""


def kubectl(*arguments: str, sent: Any = None) -> str:
    return subprocess.check_output(["kubectl", *arguments], input=json.dumps(sent), text=True)


def merged(base: Any, patch: Any) -> Any:
    """As RFC 7386, but a mapping with numbers for keys patches the items of a list."""
    if not isinstance(patch, dict):
        return patch
    if isinstance(base, list):
        items = copy.deepcopy(base) + [None] * len(patch)
        for index, item in patch.items():
            items[index] = merged(items[index], item)
        return [item for item in items if item is not None]
    result = dict(base) if isinstance(base, dict) else {}
    for key, value in patch.items():
        result[key] = merged(result.get(key), value)
    return {key: value for key, value in result.items() if value is not None}


def marked(sent: Any, **metadata: Any) -> Any:
    return merged(sent, {"metadata": metadata})


def apply(applier: str, sent: Any) -> None:
    """Sends an object as an applier would."""
    if applier == "flux":
        sent = marked(sent, labels={"kustomize.toolkit.fluxcd.io/name": "all"})
        command = [*SERVER_SIDE, "--field-manager=kustomize-controller"]
    elif applier == "argo":
        sent = marked(sent, annotations={"argocd.argoproj.io/tracking-id": "all:it"})
        command = ["apply", "--field-manager=argocd-controller"]
    elif applier == "helm":
        labels = {"app.kubernetes.io/managed-by": "Helm", "helm.toolkit.fluxcd.io/name": "web"}
        sent = marked(sent, labels=labels, annotations={"meta.helm.sh/release-name": "web"})
        command = ["create", "--field-manager=helm-controller"]
    elif applier == "metacontroller":
        sent = marked(sent, labels={"controller-uid": OWNER["uid"]})
        annotations = {"metacontroller.k8s.io/last-applied-configuration": json.dumps(sent)}
        sent = marked(sent, annotations=annotations, ownerReferences=[OWNER])
        command = ["create", "--field-manager=metacontroller"]
    else:
        command = applier.split()
    kubectl(*command, "--validate=false", "--filename=-", sent=sent)


def play(case: Any, samples: Any) -> Any:
    git = merged(samples[case["of"]], case.get("with", {}))
    applied = merged(git, case.get("applied", {}))
    git = merged(git, case.get("git", {}))
    if "earlier" in case:
        apply(case["earlier"]["by"], merged(applied, case["earlier"].get("with", {})))
    apply(case.get("by", "flux"), applied)
    it = f"{git['kind']}/{git['metadata']['name']}"
    script = SHELL + "\n".join(case.get("then", []))
    subprocess.run(["bash", "-c", script], env={**os.environ, "IT": it}, stdout=subprocess.DEVNULL, check=True)

    live = json.loads(kubectl("get", it, "--output=json", "--show-managed-fields"))
    kubectl("delete", it, "--wait=false")
    subprocess.run(["kubectl", "patch", it, "--type=merge", "-p", "metadata: {finalizers: []}"], capture_output=True)
    if git["kind"] == "Secret" and "token" in live.get("data", {}):
        live["data"].update({"token": "dG9rZW4=", "ca.crt": "Y2E="})
    live.pop("status", None)
    for key in ["creationTimestamp", "resourceVersion", "uid"]:
        del live["metadata"][key]
    for entry in live["metadata"].get("managedFields", []):
        entry.pop("time", None)
    passed_on = {key: case[key] for key in ["case", "autoscaled", "parent", "template", "withoutCrd"] if key in case}
    return {**passed_on, "git": git, "live": live}


def record() -> None:
    kubectl("create", "--filename", str(HERE / "crds.yaml"), "--filename", str(HERE / "world.yaml"))
    while subprocess.run(["kubectl", "get", "serviceaccount/default"], capture_output=True).returncode:
        time.sleep(0.2)
    kubectl("wait", "--for=condition=Established", "crd", "--all")
    samples, cases = yaml.safe_load_all((HERE / "cases.yaml").read_text())
    lines = [json.dumps(play(case, samples), separators=(",", ":")) + "\n" for case in cases]
    (HERE / "pairs.jsonl").write_text("".join(lines))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        config = subprocess.check_output(["bash", CLUSTER, "up", folder, "--admit-all"], text=True).strip()
        os.environ["KUBECONFIG"] = config
        flags = [f"--kubeconfig={config}", f"--controllers={CONTROLLERS}", "--secure-port=0", "--leader-elect=false"]
        keys = [f"--service-account-private-key-file={folder}/server.key", f"--root-ca-file={folder}/server.crt"]
        controllers = subprocess.Popen(["kube-controller-manager", *flags, *keys], stderr=subprocess.DEVNULL)
        try:
            record()
        finally:
            controllers.kill()
            subprocess.run(["bash", CLUSTER, "down", folder], check=True)


if __name__ == "__main__":
    main()
