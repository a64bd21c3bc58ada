"""A Flux repository of 50 charts: beget beside `helm template` and flate. `run.py charts` runs it."""

import os
import shutil
import subprocess
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import flux
from measure import Cost, measure, target

GIT = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "maintenance.auto=false"]
# Both tools' output goes beside the repository, where neither takes it for a change.
OUT = "../out.txt"
NEW_IMAGE = f"registry.example.com/apps/{flux.BUMPED}:{flux.NEW_VERSION}"
FLATE_SETTINGS = {
    "`--base HEAD`": ["--base", "HEAD"],
    "`--path-orig` with a checkout": ["--path-orig", "../base/clusters/prod"],
}


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass


class ChartServer(ThreadingHTTPServer):
    # With the default of 5, a client that downloads in parallel would wait a second to connect again.
    request_queue_size = 128


@dataclass(frozen=True)
class Cache:
    folder: Path

    def empty(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def save(self) -> None:
        shutil.copytree(self.folder, self.folder.with_suffix(".saved"), symlinks=True)

    def restore(self) -> None:
        self.empty()
        shutil.copytree(self.folder.with_suffix(".saved"), self.folder, symlinks=True)


@dataclass(frozen=True)
class DiffCosts:
    cold: Cost
    first: Cost
    again: Cost
    shows_the_change: bool


def run(scratch: Path, beget: str, flate: str) -> None:
    flux.write_charts(scratch / "charts")
    with ChartServer(("127.0.0.1", 0), partial(QuietHandler, directory=str(scratch / "charts"))) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        flux.write_repository(scratch / "repository", f"http://127.0.0.1:{server.server_port}")
        compare(scratch, beget, flate)
        server.shutdown()


def compare(scratch: Path, beget: str, flate: str) -> None:
    folder = scratch / "repository"
    ours = Cache(scratch / "beget-cache")
    theirs = Cache(scratch / "flate-cache")
    os.environ["BEGET_CACHE"] = str(ours.folder)
    os.environ["FLATE_CACHE_DIR"] = str(theirs.folder)
    output(folder, [*GIT, "init", "-q", "-b", "main"])
    output(folder, [beget, "init", "--flux"])
    output(folder, [beget, "fetch"])
    output(folder, [*GIT, "add", "-A"])
    output(folder, [*GIT, "commit", "-qm", "first"])
    output(folder, [*GIT, "worktree", "add", "-q", "--detach", "../base"])

    check_all(folder, beget, flate, ours, theirs)
    ours.save()
    theirs.save()
    flux.write_release(folder, flux.BUMPED, flux.NEW_VERSION)
    output(folder, [beget, "fetch"])
    diff_one(folder, beget, flate, ours, theirs)


def check_all(folder: Path, beget: str, flate: str, ours: Cache, theirs: Cache) -> None:
    def row(name: str, command: list[str], before: Callable[[], object] = int) -> Cost:
        cost = measure(command, folder, before, OUT)
        print(f"| {name} | {cost} |", flush=True)
        return cost

    print("\n| All 50 charts | Wall s | CPU s | MiB |\n|---|--:|--:|--:|")
    cores = os.cpu_count() or 1
    row(f"`helm template` on each, {cores} at a time", helm_on_each(cores))
    helm = row("`helm template` on each, in turn", helm_on_each(1))
    counts = {"Helm": count_from_charts((folder / OUT).read_text())}
    build = [flate, "build", "hr", "--path", "clusters/prod", "--skip-secrets=false"]
    row("flate `build hr`, empty cache", build, theirs.empty)
    row("flate `build hr`, warm", build)
    counts["flate"] = count_from_charts((folder / OUT).read_text())
    row("beget `--check --fetch`, empty cache", [beget, "render", "--check", "--fetch"], ours.empty)
    row("beget `--check --no-cache`", [beget, "render", "--check", "--no-cache"])
    warm = row("beget `--check`, warm", [beget, "render", "--check"])
    counts["beget"] = count_from_charts(output(folder, [beget, "expand"]))
    print()
    target(f"all get as many objects from the charts: {counts}", set(counts.values()) == {counts["Helm"]} != {0})
    ratio = helm.wall / warm.wall
    target(f"a warm --check is {ratio:.1f} times as fast as `helm template` on each in turn (15)", ratio >= 15)


def helm_on_each(at_a_time: int) -> list[str]:
    template = f"helm template @ ../charts/@-{flux.OLD_VERSION}.tgz --namespace @ --values ../charts/@.json"
    return ["sh", "-c", f"printf '%s\\n' {' '.join(flux.NAMES)} | xargs -P {at_a_time} -I @ {template}"]


def count_from_charts(stream: str) -> int:
    return stream.count("\n    helm.sh/chart: ")


def diff_one(folder: Path, beget: str, flate: str, ours: Cache, theirs: Cache) -> None:
    print("\n| The diff of one chart's new version, wall s | Empty cache | Warm, but for that version | Again |")
    print("|---|--:|--:|--:|")
    others = []
    for name, setting in FLATE_SETTINGS.items():
        command = [flate, "diff", "hr", "--path", "clusters/prod", "--output", "diff", *setting]
        others.append(diff(f"flate, {name}", command, folder, theirs))
    own = diff("beget `--diff --fetch`", [beget, "render", "--diff", "--fetch"], folder, ours)
    print()
    target("each shows the new image, and no other chart", all(costs.shows_the_change for costs in [own, *others]))
    first = min(costs.first.wall for costs in others) / own.first.wall
    target(f"with a warm cache, the diff is {first:.1f} times as fast as flate's best (1)", first > 1)
    again = min(costs.again.wall for costs in others) / own.again.wall
    target(f"the same diff again is {again:.1f} times as fast as flate's best (1)", again > 1)


def diff(name: str, command: list[str], folder: Path, cache: Cache) -> DiffCosts:
    reports = []

    def timed(before: Callable[[], object]) -> Cost:
        cost = measure(command, folder, before, OUT)
        reports.append((folder / OUT).read_text())
        return cost

    cold = timed(cache.empty)
    first = timed(cache.restore)
    again = timed(int)
    print(f"| {name} | {cold.wall:.3f} | {first.wall:.3f} | {again.wall:.3f} |", flush=True)
    return DiffCosts(cold, first, again, all(shows_the_change(report) for report in reports))


def shows_the_change(report: str) -> bool:
    named = [name for name in flux.NAMES if name in report]
    return NEW_IMAGE in report and named == [flux.BUMPED]


def output(folder: Path, command: list[str]) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode != 0:
        raise SystemExit(f"{command} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout
