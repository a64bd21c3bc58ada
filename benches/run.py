"""run.py [peers] [growth] [serve] [admission] [charts]: builds beget and measures it.

Exits 1 if a target is missed or the objects differ.

Needs a C compiler, Git, helm, PyYAML and pydantic. It also times cue, rjsonnet and kcl-lib where they are installed.
`charts` needs only Git, helm, kustomize and Go. BEGET and FLATE name programs to measure, which are then not built.
"""

import http.client
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from importlib.util import find_spec
from itertools import count
from pathlib import Path

import charts
import guarded
from fleet import replace, tenant
from growth import SHAPES, Shape
from measure import Cost, finish, kibibytes, measure, missed, target, workers_mebibytes
from peers import HELM, WORKLOAD

HERE = Path(__file__).resolve().parent
BUILT = Path(os.environ.get("CARGO_TARGET_DIR", HERE.parent / "target")).resolve()
BEGET = os.path.abspath(os.environ.get("BEGET", BUILT / "release" / "beget"))
PEERS = [sys.executable, str(HERE / "peers.py")]
EXPECTED = "14000 3e250aacde80"
GIT = "git -c user.name=bench -c user.email=bench@example.com -c gc.auto=0 -c maintenance.auto=false"
GO = {"GOTOOLCHAIN": "go1.27.3", "CGO_ENABLED": "0"}
numbers = count()


def fleet(scratch: Path, size: int) -> Path:
    folder = scratch / f"fleet-{next(numbers)}"
    shutil.copytree(WORKLOAD, folder)
    subprocess.run([sys.executable, HERE / "fleet.py", str(size), folder], check=True)
    return folder


def clear(path: Path) -> Callable[[], object]:
    """Moves a folder out of the way. On ext4, making files just after deleting many is several times slower."""
    return lambda: path.exists() and path.rename(path.with_name(f".old-{next(numbers)}"))


def first_render(folder: Path) -> Cost:
    return measure([BEGET, "render"], folder, clear(folder / "rendered"))


def against_peers(scratch: Path) -> None:
    folder, hashes = fleet(scratch, 1000), set()
    print("\n| 1,000 tenants | Wall s | CPU s | MiB | Objects, hash |\n|---|--:|--:|--:|---|")

    def row(name: str, cost: Cost, result: str | None = None) -> Cost:
        found = subprocess.check_output([*PEERS, "digest", result], cwd=folder, text=True).strip() if result else ""
        hashes.add(found or EXPECTED)
        print(f"| {name} | {cost} | {found} |", flush=True)
        return cost

    peers = {}
    installed = {"cue": shutil.which("cue"), "jrsonnet": find_spec("rjsonnet"), "kcl": find_spec("kcl_lib")}
    for peer in ["helm", "python", *(name for name, found in installed.items() if found)]:
        cost = measure([*PEERS, "render", peer], folder, out=f"{peer}.yaml")
        cost += measure([*PEERS, "split", f"{peer}.yaml"], folder, clear(folder / peer))
        peers[peer] = row(f"{peer}, and its split", cost, f"{peer}.yaml")
    subprocess.run(["cc", "-O2", "-o", folder / "floor", HERE / "floor.c"], check=True)
    row("only creating the files", measure(["./floor", "write", "files", "1000"], folder, clear(folder / "files")))
    row("only reading them", measure(["./floor", "read", "files", "1000"], folder))
    first = row("beget, first render", first_render(folder), "rendered")
    same = row("beget --check, no change", measure([BEGET, "render", "--check"], folder))
    replace(folder / "parents/tenant-00500.yaml", "owner: ", "owner: new-")
    changed = row("beget --diff, one parent changed", measure([BEGET, "render", "--diff"], folder))
    one = row("beget --diff, that parent alone", measure([BEGET, "render", "--diff", "Tenant/tenant-00500"], folder))
    replace(folder / "parents/tenant-00500.yaml", "owner: new-", "owner: ")
    helm = row("one `helm template`", measure([*HELM, "parents/tenant-00500.yaml"], folder))
    hook, python = "webhook: {url: 'http://127.0.0.1:8432', pure: true, start: [%s, hook.py, '8432']}", sys.executable
    stream = f"exec: {{command: [{python}, hook.py, lines], stream: true}}"
    replace(folder / "beget.yaml", "starlark: tenant.star", stream)
    streamed = row("beget, Python over `exec`, streaming", first_render(folder), "rendered")
    replace(folder / "beget.yaml", stream, hook % python)
    row("beget, Python as a webhook", first_render(folder), "rendered")
    best = min(peers.values()).wall
    print()
    target(f"all give the same objects: {', '.join(sorted(hashes))}", hashes == {EXPECTED})
    target(f"a first render is {best / first.wall:.1f} times faster than the best peer (5)", best / first.wall >= 5)
    slower = max(same, changed).wall
    target(f"--check and --diff are {best / slower:.1f} times faster or more (20)", best / slower >= 20)
    target("one parent is faster than one `helm template`", one.wall < helm.wall)
    target("streaming Python is faster than Python and its split", streamed.wall < peers["python"].wall)


def projects(scratch: Path, size: int) -> Cost:
    folder, example = fleet(scratch, 0), HERE.parent / "examples/platform"
    settings = (example / "beget.yaml").read_text()
    (folder / "beget.yaml").write_text(settings[: settings.index("  prod:")])
    project = (example / "parents/atlas/project.yaml").read_text()
    for index in range(size):
        (folder / f"parents/{index}.yaml").write_text(project.replace("atlas", f"project-{index}"))
    return first_render(folder)


def one_file(scratch: Path, size: int) -> Cost:
    folder = fleet(scratch, 0)
    with (folder / "parents/all.yaml").open("w") as file:
        file.writelines(f"---\n{tenant(index)[1]}" for index in range(size))
    return first_render(folder)


def job(scratch: Path, size: int) -> Cost:
    """Each step needs the five before it, and uses their outputs."""
    folder, steps = fleet(scratch, 0), []
    for index in range(size):
        needs = [f"s{other}" for other in range(max(0, index - 5), index)]
        args = [f"{{{{steps.{need}.outputs.x}}}}" for need in needs]
        steps.append({"name": f"s{index}", "image": "a", "needs": needs, "args": args, "outputs": {"x": "/x"}})
    parent = {"apiVersion": "beget.dev/v1", "kind": "Job", "metadata": {"name": "a", "namespace": "a"}}
    (folder / "parents/job.json").write_text(json.dumps(parent | {"spec": {"steps": steps}}))
    return first_render(folder)


def rendered_fleet(arguments: list[str], scratch: Path, size: int) -> Cost:
    folder = fleet(scratch, size)
    subprocess.run([BEGET, "render"], cwd=folder, check=True, capture_output=True)
    if "--against" in arguments:
        script = f"git init -q && git add -A && {GIT} commit -qm first && git repack -adq"
        subprocess.run(script, shell=True, cwd=folder, check=True)
    if "--diff" in arguments:
        replace(folder / "tenant.star", '"contour"', '"nginx"')
    return measure([BEGET, "render", *arguments], folder)


def matching(shape: Shape, scratch: Path, size: int) -> Cost:
    folder, command = scratch / f"shape-{next(numbers)}", [BEGET, "render", "--diff"]
    shape.write(folder, size)
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if shape.says not in result.stdout + result.stderr:
        sys.exit(f"{shape.name}: beget does not say {shape.says}")
    return measure(command, folder, code=shape.code)


def growth(scratch: Path) -> None:
    works: list[tuple[str, int, Callable[[Path, int], Cost]]] = [
        ("Tenants, first render", 1000, lambda scratch, size: first_render(fleet(scratch, size))),
        ("Tenants, --check", 1000, partial(rendered_fleet, ["--check"])),
        ("Tenants, --diff of every Ingress", 1000, partial(rendered_fleet, ["--diff"])),
        ("Tenants, --check --against HEAD", 1000, partial(rendered_fleet, ["--check", "--against", "HEAD"])),
        ("Tenants, that --diff --against HEAD", 1000, partial(rendered_fleet, ["--diff", "--against", "HEAD"])),
        ("Tenants in one file, first render", 1000, one_file),
        ("Projects, first render", 1000, projects),
        ("Steps of one Job", 20, job),
        *((shape.name, shape.size, partial(matching, shape)) for shape in SHAPES),
    ]
    print("\n| Work | Size | Wall s | CPU s | MiB | Size | Wall s | CPU s | MiB | CPU ratio |\n|---" + "|--:" * 9 + "|")
    costs = []
    for name, size, work in works:
        small, large = work(scratch, size), work(scratch, size * 10)
        print(f"| {name} | {size:,} | {small} | {size * 10:,} | {large} | {large.cpu / small.cpu:.1f} |", flush=True)
        costs.append((large.cpu / small.cpu, large.mebibytes))
    print()
    for (name, *_), (ratio, peak) in zip(works, costs, strict=True):
        target(f"{name}: {ratio:.1f} times the CPU (12), in {peak:.0f} MiB (150)", ratio <= 12 and peak <= 150)


def complaints(folder: Path) -> list[dict[str, str]]:
    """The errors and warnings of `--check`, and its notes of what it could not judge."""
    report = subprocess.run([BEGET, "render", "--check", "--format", "json"], cwd=folder, capture_output=True)
    problems = json.loads(report.stdout)["problems"]
    return [problem for problem in problems if problem["severity"] != "note" or problem["code"] == "not-checked"]


def admission(scratch: Path) -> None:
    bare, full = scratch / "without-admission", scratch / "with-admission"
    guarded.write_without(bare, 1000)
    guarded.write_with(full, 1000)
    print("\n| --check of 1,000 tenants with 3 Deployments each | Wall s | CPU s | MiB |\n|---|--:|--:|--:|")
    costs = []
    for name, folder in [("no admission rules", bare), ("Pod Security, a quota each and ten policies", full)]:
        subprocess.run([BEGET, "render"], cwd=folder, check=True, capture_output=True)
        costs.append(measure([BEGET, "render", "--check"], folder))
        print(f"| {name} | {costs[-1]} |", flush=True)
    print()
    wall, cpu = costs[1].wall / costs[0].wall, costs[1].cpu / costs[0].cpu
    target(f"admission takes {wall:.2f} times as long (1.5), and {cpu:.2f} times the CPU", wall <= 1.5)
    target("every tenant passes, and nothing is left unchecked", not complaints(full))
    guarded.spoil(full)
    subprocess.run([BEGET, "render"], cwd=full, capture_output=True)
    found = {(problem["code"], problem["file"]) for problem in complaints(full)}
    target("three spoiled tenants are caught, each by its rule", found == guarded.SPOILED)


def serve(scratch: Path) -> None:
    import yaml

    folder, log = fleet(scratch, 0), scratch / "serve.log"
    bodies = [json.dumps({"parent": yaml.safe_load(tenant(index)[1]), "children": {}}) for index in range(100)]
    with log.open("w") as stderr:
        server = subprocess.Popen([BEGET, "serve", "--listen", "127.0.0.1:0"], cwd=folder, stderr=stderr)
    while "/sync" not in log.read_text() and server.poll() is None:
        time.sleep(0.01)

    def client(_: int) -> int:
        connection, errors = http.client.HTTPConnection(log.read_text().split("http://")[1].split("/")[0]), 0
        for index in range(625):
            connection.request("POST", "/sync", bodies[index % len(bodies)].encode())
            response = connection.getresponse()
            errors += response.read().count(b'"metadata"') != 14 or response.status != 200
        return errors

    started, workers = time.perf_counter(), 0.0
    try:
        with ThreadPoolExecutor(16) as pool:
            clients = [pool.submit(client, index) for index in range(16)]
            while wait(clients, timeout=0.25).not_done:
                workers = max(workers, workers_mebibytes(server.pid))
        errors = sum(one.result() for one in clients)
        workers = max(workers, workers_mebibytes(server.pid))
        # What `wait4` reports starts from this process's own size, which would hide a smaller one.
        own = kibibytes(Path(f"/proc/{server.pid}/status"), "VmHWM") / 1024
    finally:
        server.terminate()
    cost = finish(server, started)
    peak = (own or cost.mebibytes) + workers
    print(f"\nserve: 10,000 requests from 16 clients in {cost.wall:.1f} s, with {cost.cpu:.1f} s of CPU\n")
    target(f"{errors} errors, in {peak:.1f} MiB (30), of which workers add {workers:.1f}", errors == 0 and peak <= 30)


def flux_charts(scratch: Path) -> None:
    flate = os.path.abspath(os.environ.get("FLATE", BUILT / "flate"))
    if "FLATE" not in os.environ:
        build = ["go", "build", "-o", flate, "github.com/home-operations/flate/cmd/flate"]
        subprocess.run(build, cwd=HERE / "flate", env=os.environ | GO, check=True)
    charts.run(scratch / "charts", BEGET, flate)


if __name__ == "__main__":
    if "BEGET" not in os.environ:
        subprocess.run(["cargo", "build", "--release", "--locked", "--quiet"], cwd=HERE.parent, check=True)
    parts = {"peers": against_peers, "growth": growth, "serve": serve, "admission": admission, "charts": flux_charts}
    with tempfile.TemporaryDirectory(prefix="beget-bench-") as name:
        for part in sys.argv[1:] or parts:
            parts[part](Path(name))
    sys.exit(1 if missed else 0)
