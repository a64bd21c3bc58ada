"""The other tools' way to the same files. `run.py` starts each step as a process of its own, in the fleet's folder.

peers.py render PEER   prints all children as one YAML stream
peers.py split FILE    cuts that stream, unparsed, into a file for each child
peers.py digest PATH   prints the number of objects in a stream or a folder, and a hash that ignores form and order
"""

import hashlib
import json
import os
import re
import shutil
import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

WORKLOAD = Path(__file__).resolve().parent / "workload"
HELM = ["helm", "template", "bench", str(WORKLOAD / "chart"), "-f", str(WORKLOAD / "values.json"), "-f"]


def render(peer: str) -> None:
    files = sorted(f"parents/{name}" for name in os.listdir("parents"))
    if peer == "helm":
        items = ("- " + Path(file).read_text().rstrip().replace("\n", "\n  ") + "\n" for file in files)
        Path("helm-values.yaml").write_text("parents:\n" + "".join(items))
        os.execvp("helm", [*HELM, "helm-values.yaml"])
    elif peer == "cue":
        tags = [f"--inject={key}={value}" for key, value in json.loads((WORKLOAD / "values.json").read_text()).items()]
        placing = ["-l", '"parents"', "-l", "metadata.name", "-e", "stream", "--out", "text"]
        os.execvp("cue", ["cue", "export", str(WORKLOAD / "tenant.cue"), *files, *tags, *placing])
    elif peer == "python":
        os.execv(sys.executable, [sys.executable, str(WORKLOAD / "tenant.py"), "."])
    elif peer == "jrsonnet":
        texts = ",".join(f"importstr '{file}'" for file in files)
        children = f"(import '{WORKLOAD}/tenant.jsonnet')([{texts}])"
        program = f"['---\\n' + std.manifestYamlDoc(c, quote_keys=false) for c in {children}]"
        print(*json.loads(import_module("rjsonnet").evaluate_snippet("main.jsonnet", program)), sep="\n")
    elif peer == "kcl":
        api = import_module("kcl_lib.api")
        for name in ("tenant.k", "values.json"):  # KCL reads only below its module.
            shutil.copy(WORKLOAD / name, name)
        result = api.API().exec_program(api.ExecProgramArgs(k_filename_list=["tenant.k"]))
        if result.err_message:
            sys.exit(result.err_message)
        print(result.yaml_result)


def documents(path: Path) -> Iterator[str]:
    if path.is_dir():
        return (file.read_text() for file in path.rglob("*.yaml") if file.name != "kustomization.yaml")
    return filter(None, (text.strip() for text in re.split(r"(?m)^---\n", path.read_text())))


def split(stream: Path) -> None:
    fields = [re.compile(key + r'"?: "?([\w.-]+)') for key in ("com/tenant", r"\nkind", r"\n  name")]
    made = set()
    for text in documents(stream):
        tenant, kind, name = (match[1] for field in fields if (match := field.search(text)))
        if tenant not in made:
            os.makedirs(f"{stream.stem}/{tenant}")
            made.add(tenant)
        with open(f"{stream.stem}/{tenant}/{kind.lower()}-{name}.yaml", "xb") as file:
            file.write(text.encode() + b"\n")


def digest(path: Path) -> None:
    import yaml

    objects = (json.dumps(yaml.load(text, yaml.CSafeLoader), sort_keys=True) for text in documents(path))
    hashes = sorted(hashlib.sha256(text.encode()).digest() for text in objects)
    print(len(hashes), hashlib.sha256(b"".join(hashes)).hexdigest()[:12])


if __name__ == "__main__":
    if sys.argv[1] == "render":
        render(sys.argv[2])
    else:
        {"split": split, "digest": digest}[sys.argv[1]](Path(sys.argv[2]))
