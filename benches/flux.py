"""Writes a Helm repository of distinct charts, and a Flux repository that releases each of them."""

import io
import json
import subprocess
import tarfile
from pathlib import Path

CHART = Path(__file__).resolve().parent / "chart"
NAMES = [f"app-{index:02d}" for index in range(50)]
OLD_VERSION = "1.0.0"
NEW_VERSION = "1.1.0"
BUMPED = NAMES[25]

KUSTOMIZATION = """\
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: {name}
  namespace: flux-system
spec:
  interval: 24h
  path: ./{path}
  prune: true
  sourceRef:
    kind: GitRepository
    name: flux-system
"""

SOURCES = """\
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: flux-system
  namespace: flux-system
spec:
  interval: 24h
  url: {url}/fleet.git
  ref:
    branch: main
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata:
  name: charts
  namespace: flux-system
spec:
  interval: 24h
  url: {url}
"""

RELEASE = """\
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: {name}
  namespace: {name}
spec:
  interval: 24h
  chart:
    spec:
      chart: {name}
      version: {version}
      sourceRef:
        kind: HelmRepository
        name: charts
        namespace: flux-system
  values: {values}
"""


def values(name: str) -> str:
    index = NAMES.index(name)
    return json.dumps(
        {
            "commonLabels": {"team": f"team-{index % 7}"},
            "components": {"worker": {"replicas": 1 + index % 4}},
            "autoscaling": {"enabled": index % 2 == 0},
            "persistence": {"enabled": index % 3 == 0},
            "env": {f"SETTING_{number}": f"{name}-{number}" for number in range(index % 6)},
        }
    )


def write(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


def package(folder: Path, name: str, version: str) -> None:
    """Each chart has its own name in its helpers, values and templates, so that no cache takes one for another."""
    files = {str(file.relative_to(CHART)): file.read_text() for file in CHART.rglob("*") if file.is_file()}
    files["Chart.yaml"] = f"apiVersion: v2\nname: {name}\nversion: {version}\nappVersion: {version}\n"
    with tarfile.open(folder / f"{name}-{version}.tgz", "w:gz") as archive:
        for path, text in sorted(files.items()):
            content = text.replace("CHART", name).encode()
            entry = tarfile.TarInfo(f"{name}/{path}")
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))


def write_charts(folder: Path) -> None:
    folder.mkdir(parents=True)
    for name in NAMES:
        package(folder, name, OLD_VERSION)
        write(folder / f"{name}.json", values(name))
    package(folder, BUMPED, NEW_VERSION)
    subprocess.run(["helm", "repo", "index", folder], check=True)


def write_repository(folder: Path, url: str) -> None:
    cluster = folder / "clusters/prod"
    root = KUSTOMIZATION.format(name="flux-system", path="clusters/prod")
    write(cluster / "flux-system/gotk-sync.yaml", f"{SOURCES.format(url=url)}---\n{root}")
    for name in NAMES:
        write(cluster / f"{name}.yaml", KUSTOMIZATION.format(name=name, path=f"apps/{name}"))
        app = folder / "apps" / name
        write(app / "kustomization.yaml", "resources:\n- namespace.yaml\n- release.yaml\n")
        write(app / "namespace.yaml", f"apiVersion: v1\nkind: Namespace\nmetadata:\n  name: {name}\n")
        write_release(folder, name, OLD_VERSION)


def write_release(folder: Path, name: str, version: str) -> None:
    write(folder / f"apps/{name}/release.yaml", RELEASE.format(name=name, version=version, values=values(name)))
