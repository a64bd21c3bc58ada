"""What pip runs for `pip install .`, and so pre-commit for the hooks that install the wheel.

It takes the wheel of this source's release, and builds one with cargo only if there is none.
"""

from __future__ import annotations

import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import beget_wheel
from beget_wheel import ROOT

NO_RELEASE = 1
NEEDS_RUST = """\
No release of this source was found, and to build it needs Rust.
Install a release's wheel by its URL, or set BEGET_RELEASES to https://github.com/OWNER/beget/releases/download."""


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    folder = Path(wheel_directory)
    releases = os.environ.get("BEGET_RELEASES") or releases_of(origin())
    wheel = download(releases, folder) if releases else None
    return (wheel or build(folder)).name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    sys.exit("beget has no source package for Python; `cargo package` makes one for Rust")


def origin() -> str:
    """Where this source was cloned from. That of a repository around it does not count."""
    if not (ROOT / ".git").exists() or not shutil.which("git"):
        return ""
    command = ["git", "-C", str(ROOT), "config", "--get", "remote.origin.url"]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False).stdout.strip()


def releases_of(remote: str) -> str | None:
    """Where GitHub has the releases of a repository. Credentials in its URL are not passed on."""
    like_scp = re.fullmatch(r"([^/:]+):(?!//)/?(.+)", remote)
    url = urlsplit(f"ssh://{like_scp[1]}/{like_scp[2]}" if like_scp else remote)
    if url.scheme in ("http", "https"):
        server = f"{url.scheme}://{url.netloc.rpartition('@')[2]}"
    elif url.scheme == "ssh":
        server = f"https://{url.hostname}"
    else:
        return None
    return f"{server}{url.path.rstrip('/').removesuffix('.git')}/releases/download"


def download(releases: str, folder: Path) -> Path | None:
    command = ["sh", str(ROOT / "packaging/download.sh"), releases, "wheel", str(folder)]
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if result.returncode == NO_RELEASE:
        return None
    if result.returncode != 0:
        sys.exit(result.returncode)
    return Path(result.stdout.strip())


def build(folder: Path) -> Path:
    if not shutil.which("cargo"):
        sys.exit(NEEDS_RUST)
    with tempfile.TemporaryDirectory() as root:
        command = ["cargo", "install", "--locked", "--path", str(ROOT), "--root", root]
        if subprocess.run(command, check=False).returncode != 0:
            sys.exit("cargo could not build beget")
        return beget_wheel.write(Path(root, "bin/beget"), [this_platform()], folder)


def this_platform() -> str:
    if sys.platform == "darwin":
        # Python's own name may be for both architectures, and the binary is for one.
        return f"macosx_11_0_{platform.machine()}"
    return re.sub(r"[-.]", "_", sysconfig.get_platform())
