#!/usr/bin/env python3
"""Writes go_types.txt: how the API server's Go types encode each field, which its schemas do not say.

    schemas/go_types.py CLONE 33=v0.33.0 34=v0.34.0 ... > schemas/go_types.txt

CLONE is a clone of github.com/kubernetes/api, and each further argument names a release and its revision there.
A line is a type and its fields, as `name:TYPE`. TYPE is spelled as in Go, with `!` after it if the field has no
`omitempty`, and with `@35-37` if that holds only for those releases. A field that is left out when it is empty, and
that holds no struct and no quantity, is not listed.
"""

import json
import pathlib
import re
import subprocess
import sys

STRUCT = re.compile(r"^type (\w+) struct \{\n(.*?)^\}", re.M | re.S)
ALIAS = re.compile(r"^type (\w+) (?:= )?([\w.\[\]*]+)\s*(?://.*)?$", re.M)
FIELD = re.compile(r'^\t(?:\w+\s+)?([\w.\[\]*]+)\s+`[^`]*json:"([^"]*)"', re.M)
IMPORT = re.compile(r'^\s*(?:import )?(\w+ )?"k8s.io/api/(\w+)/(\w+)"', re.M)
# What is not in that repository.
OUTSIDE = {
    "metav1.ObjectMeta": {"creationTimestamp": "time", "ownerReferences": "[]metav1.OwnerReference"},
    "metav1.OwnerReference": {"blockOwnerDeletion": "*", "controller": "*"},
    "metav1.LabelSelector": {"matchExpressions": "[]metav1.LabelSelectorRequirement"},
    "metav1.LabelSelectorRequirement": {"key": "string!", "operator": "string!"},
    "apiextensions.v1.CustomResourceDefinition": {"metadata": "metav1.ObjectMeta", "spec": "apiextensions.v1.Spec"},
    "apiextensions.v1.Spec": {
        "conversion": "*apiextensions.v1.Conversion",
        "names": "apiextensions.v1.Names",
        "versions": "[]apiextensions.v1.Version!",
    },
    "apiextensions.v1.Conversion": {"webhook": "*apiextensions.v1.Webhook"},
    "apiextensions.v1.Names": {"kind": "string!", "plural": "string!"},
    "apiextensions.v1.Version": {"schema": "*", "served": "bool!", "storage": "bool!", "subresources": "*"},
    "apiextensions.v1.Webhook": {"clientConfig": "*admissionregistration.v1.WebhookClientConfig"},
    "apiregistration.v1.APIService": {"metadata": "metav1.ObjectMeta", "spec": "apiregistration.v1.Spec"},
    "apiregistration.v1.Spec": {
        "groupPriorityMinimum": "int!",
        "service": "*admissionregistration.v1.ServiceReference",
    },
}
SCALARS = {"string": "string", "bool": "bool", "int32": "int", "int64": "int", "resource.Quantity": "quantity"}
Fields = dict[str, str]


def split_type(go_type: str) -> tuple[str, str]:
    """Into what wraps a name, such as `[]*`, and the name."""
    found = re.fullmatch(r"(.*?)([\w.]+)", go_type)
    if found is None:
        sys.exit(f"go_types.py: cannot read the type {go_type}")
    return found[1], found[2]


class Release:
    def __init__(self, clone: str, revision: str) -> None:
        self.git = ["git", "-C", clone]
        self.revision = revision
        self.structs: dict[str, list[tuple[str, str]]] = {}
        self.aliases: dict[str, str] = {}
        paths = subprocess.check_output([*self.git, "ls-tree", "-r", "--name-only", revision], text=True)
        for path in paths.split():
            if re.fullmatch(r"\w+/v\d/types\w*\.go", path) and "swagger" not in path:
                self.read(path)

    def read(self, path: str) -> None:
        text = subprocess.check_output([*self.git, "show", f"{self.revision}:{path}"], text=True)
        package = ".".join(path.split("/")[:2])
        imports = {name.strip() or version: f"{group}.{version}" for name, group, version in IMPORT.findall(text)}

        def qualify(spelled: str) -> str:
            prefix, name = split_type(spelled)
            source, _, bare = name.rpartition(".")
            if source in imports:
                name = f"{imports[source]}.{bare}"
            elif not source and name[0].isupper():
                name = f"{package}.{name}"
            return re.sub(r"map\[[\w.]+\]", "map[]", prefix) + name

        for name, target in ALIAS.findall(text):
            self.aliases[f"{package}.{name}"] = qualify(target)
        for name, body in STRUCT.findall(text):
            self.structs[f"{package}.{name}"] = [(tag, qualify(spelled)) for spelled, tag in FIELD.findall(body)]

    def spell(self, go_type: str, options: list[str]) -> str:
        prefix, name = split_type(go_type)
        always = "" if "omitempty" in options else "!"
        if name == "core.v1.ResourceList":
            return prefix + "resources" + always
        if name in self.aliases:
            return self.spell(prefix + self.aliases[name], options)
        if "omitzero" in options and not prefix:
            prefix = "*"
        if name in self.structs or name in OUTSIDE or name == "resource.Quantity":
            return prefix + SCALARS.get(name, name) + (always if prefix else "")
        if prefix.startswith("*"):
            return "*" + always
        if prefix:
            return "[]!" if always else ""
        if name in ("metav1.Time", "metav1.MicroTime", "runtime.RawExtension"):
            return "*!"
        if name == "intstr.IntOrString":
            return "int!"
        return SCALARS.get(name, "string") + "!" if always else ""

    def fields(self, name: str) -> Fields:
        if name in OUTSIDE:
            return OUTSIDE[name]
        fields: Fields = {}
        for tag, go_type in self.structs.get(name, []):
            key, *options = tag.split(",")
            if not key:
                fields.update(self.fields(go_type))
            elif spelled := self.spell(go_type, options):
                # The server ignores a status that it is sent, so only what it always writes matters.
                if not name.endswith("Status") or spelled.endswith("!") or spelled in self.structs:
                    fields[key] = spelled
        return fields


def main(clone: str, revisions: list[str]) -> None:
    releases = {int(minor): Release(clone, revision) for minor, revision in (pair.split("=") for pair in revisions)}
    wanted = []
    for path in pathlib.Path(__file__).parent.rglob("*.jsonl"):
        with path.open() as lines:
            head = json.loads(lines.readline())
        wanted += [row[5] for row in head["kinds"]]
    wanted.append("admissionregistration.v1.MutatingAdmissionPolicy")
    wanted.append("admissionregistration.v1.MutatingAdmissionPolicyBinding")
    written: dict[str, list[str]] = {}
    while wanted:
        name = wanted.pop()
        if name in written or not (name in OUTSIDE or any(name in one.structs for one in releases.values())):
            continue
        minors: dict[str, list[int]] = {}
        for minor, release in releases.items():
            for key, spelled in release.fields(name).items():
                minors.setdefault(f"{key}:{spelled}", []).append(minor)
                wanted.append(re.sub(r"^(\*|\[\]|map\[\])+|!$", "", spelled))
        written[name] = []
        for field, having in sorted(minors.items()):
            has_type = [minor for minor, release in releases.items() if release.fields(name)]
            limited = having != has_type
            written[name].append(f"{field}@{having[0]}-{having[-1]}" if limited else field)
    for name, fields in sorted(written.items()):
        package = name.rpartition(".")[0]
        print(name, *(re.sub(rf"\b{re.escape(package)}\.", "", field) for field in fields))


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2:])
