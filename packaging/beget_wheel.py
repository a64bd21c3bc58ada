"""beget_wheel.py BINARY TARGET DIR: writes a Python wheel that holds only the binary, for pip to put on PATH."""

from __future__ import annotations

import base64
import hashlib
import re
import stat
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# A static binary needs nothing of the system's C library, so one wheel serves glibc and musl.
PLATFORMS = {
    "x86_64-unknown-linux-musl": ["manylinux_2_17_x86_64", "musllinux_1_1_x86_64"],
    "aarch64-unknown-linux-musl": ["manylinux_2_17_aarch64", "musllinux_1_1_aarch64"],
    "x86_64-apple-darwin": ["macosx_11_0_x86_64"],
    "aarch64-apple-darwin": ["macosx_11_0_arm64"],
}


def package_field(name: str) -> str:
    """From Cargo.toml. The Python of macOS is too old for `tomllib`."""
    found = re.search(rf'^{name} = "(.*)"$', (ROOT / "Cargo.toml").read_text(encoding="utf-8"), re.MULTILINE)
    if not found:
        sys.exit(f"Cargo.toml has no {name}")
    return found[1]


def python_version(version: str) -> str:
    """Cargo's `1.0.0-rc.1` is Python's `1.0.0rc1`."""
    found = re.fullmatch(r"(\d+\.\d+\.\d+)(?:-(alpha|beta|rc)\.(\d+))?", version)
    if not found:
        sys.exit(f"a wheel cannot have the version {version}; a pre-release ends in -alpha.N, -beta.N or -rc.N")
    stages = {"alpha": "a", "beta": "b", "rc": "rc"}
    return found[1] + (stages[found[2]] + found[3] if found[2] else "")


def metadata(version: str) -> str:
    return f"""\
Metadata-Version: 2.1
Name: beget
Version: {version}
Summary: {package_field("description")}
License: {package_field("license")}
Description-Content-Type: text/markdown

{(ROOT / "README.md").read_text(encoding="utf-8")}"""


def record_line(path: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{path},sha256={digest},{len(content)}\n"


def write(binary: Path, platforms: list[str], folder: Path) -> Path:
    version = python_version(package_field("version"))
    script = f"beget-{version}.data/scripts/beget"
    info = f"beget-{version}.dist-info"
    tags = "".join(f"Tag: py3-none-{platform}\n" for platform in platforms)
    files = {
        script: binary.read_bytes(),
        f"{info}/LICENSE": (ROOT / "LICENSE").read_bytes(),
        f"{info}/METADATA": metadata(version).encode(),
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nGenerator: beget\nRoot-Is-Purelib: false\n{tags}".encode(),
    }
    record = "".join(record_line(path, content) for path, content in files.items())
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()

    folder.mkdir(parents=True, exist_ok=True)
    wheel = folder / f"beget-{version}-py3-none-{'.'.join(platforms)}.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for path, content in files.items():
            # It has a fixed date, so equal binaries give equal wheels.
            entry = zipfile.ZipInfo(path)
            entry.external_attr = (stat.S_IFREG | (0o755 if path == script else 0o644)) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return wheel


if __name__ == "__main__":
    if len(sys.argv) != 4 or sys.argv[2] not in PLATFORMS:
        sys.exit(f"{__doc__}\nThe targets are {', '.join(PLATFORMS)}.")
    write(Path(sys.argv[1]), PLATFORMS[sys.argv[2]], Path(sys.argv[3]))
