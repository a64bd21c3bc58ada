"""guarded.py N WITH WITHOUT: write the same N running Tenants to two new folders, with admission rules and without."""

import shutil
import sys
from pathlib import Path

from fleet import replace, tenant

HERE = Path(__file__).resolve().parent
# The code and the file of each problem that `spoil` causes.
SPOILED = {
    ("pod-security", "parents/tenant-00001.yaml"),
    ("quota", "parents/tenant-00004.yaml"),
    ("policy", "parents/tenant-00007.yaml"),
}


def write_tenants(folder: Path, size: int) -> None:
    (folder / "parents").mkdir(parents=True)
    for file in ["workload/tenant.star", "workload/tenant.schema.json", "admission/running.star"]:
        shutil.copy(HERE / file, folder)
    shutil.copy(HERE / "admission/beget.yaml", folder)
    for name, text in map(tenant, range(size)):
        (folder / f"parents/{name}.yaml").write_text(text)


def write_with(folder: Path, size: int) -> None:
    write_tenants(folder, size)
    shutil.copy(HERE / "admission/policies.yaml", folder / "parents")


def write_without(folder: Path, size: int) -> None:
    write_tenants(folder, size)
    replace(folder / "beget.yaml", "isGuarded: true", "isGuarded: false")


def spoil(folder: Path) -> None:
    """One tenant may run as root, one has too little CPU, and one takes its images from elsewhere."""
    logic = folder / "running.star"
    replace(logic, '"runAsNonRoot": True', '"runAsNonRoot": metadata["namespace"] != "tenant-00001"')
    replace(folder / "parents/tenant-00004.yaml", 'cpu: "4"', 'cpu: "1"')
    registry = '("docker.io" if metadata["namespace"] == "tenant-00007" else "registry.example.com")'
    replace(logic, '"registry.example.com/apps/', f'{registry} + "/apps/')


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    write_with(Path(sys.argv[2]), int(sys.argv[1]))
    write_without(Path(sys.argv[3]), int(sys.argv[1]))
