"""Put `strive_udf` into the Python that a server's PL/Python embeds."""

import hashlib
import json
import os
import pwd
import re
import shlex
import shutil
import subprocess
from pathlib import Path

from strive_sql.server.errors import ServerError
from strive_sql.server.files import package_folder, write_whole
from strive_sql.server.unprivileged import command_as

WARM_UP = "from strive_udf.warm_up import warm_up; warm_up()"
DIGEST_FILE = ".digest"

_SOURCE = package_folder("strive_udf")
_MIN_PYTHON = (3, 11)
_MIN_VERSIONS = {"numpy": (1, 26), "numba": (0, 61)}
_DESCRIBE = """
import importlib.metadata, json, sys, sysconfig
found = {name: next(importlib.metadata.distributions(name=name), None) for name in sys.argv[1:]}
versions = {name: package.version for name, package in found.items() if package}
print(json.dumps([sys.version_info[:2], sysconfig.get_path("purelib"), versions]))
"""


def find(bin_folder: Path, library_folder: Path) -> Path:
    """Return the interpreter of the Python that the server's PL/Python is linked to."""
    library = next(library_folder.glob("plpython3.*"), None)
    if library is None:
        raise ServerError(
            f"This PostgreSQL has no PL/Python in {library_folder}. Install it (on Debian, "
            "postgresql-plpython3-VERSION), then run this command again."
        )
    linked = re.search(rb"libpython(3\.\d+)", library.read_bytes())
    name = f"python{linked[1].decode() if linked else 3}"
    # Not the caller's PATH, where a virtual environment comes first.
    python = shutil.which(name, path=f"{bin_folder}:/usr/bin:/usr/local/bin")
    if python is None:
        raise ServerError(
            f"{library} embeds {name}, whose interpreter was not found. Name it with --python."
        )
    return Path(python)


def udf_digest() -> str:
    """Return a hash of this package's `strive_udf`."""
    digest = hashlib.sha256()
    for name in _udf_files():
        digest.update(bytes(name) + b"\0" + (_SOURCE / name).read_bytes())
    return digest.hexdigest()


def install_udf(python: Path, account: pwd.struct_passwd) -> None:
    """Install `strive_udf`, byte-compiled. An unchanged one is kept, with its compiled kernels."""
    target = _checked_site_folder(python) / "strive_udf"
    digest = udf_digest()
    digest_file = target / DIGEST_FILE
    if target.resolve() == _SOURCE.resolve():  # strive-sql itself is installed in this Python.
        if not digest_file.exists() or digest_file.read_text() != digest:
            shutil.rmtree(target / "__pycache__", ignore_errors=True)
            _compile(python, target, digest)
    elif not digest_file.exists() or digest_file.read_text() != digest:
        # The cache goes too: Numba does not notice a change in a kernel that another one calls.
        draft, old = target.with_suffix(".new"), target.with_suffix(".old")
        for leftover in (draft, old):
            shutil.rmtree(leftover, ignore_errors=True)
        for name in _udf_files():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(_SOURCE / name, draft / name)
        for path in (draft, *draft.rglob("*")):
            path.chmod(0o755 if path.is_dir() else 0o644)
        _compile(python, draft, digest)
        if target.exists():
            target.rename(old)
        draft.rename(target)
        shutil.rmtree(old, ignore_errors=True)

    if os.geteuid() == 0:
        # Numba caches beside the bytecode. The server may add files there, but not replace root's.
        for cache in target.rglob("__pycache__"):
            os.chown(cache, 0, account.pw_gid)
            cache.chmod(0o1775)


def warm_up(python: Path, account: pwd.struct_passwd) -> None:
    """Compile the kernels into Numba's cache, as the server's user."""
    command = command_as(account, Path("/"), {"PATH": os.defpath}, python, "-I", "-c", WARM_UP)
    _run(command, f"{account.pw_name} cannot compile the kernels with {python}")


def _udf_files() -> list[Path]:
    names = (path.relative_to(_SOURCE) for path in _SOURCE.rglob("*") if path.is_file())
    return sorted(
        name
        for name in names
        if not any(part.startswith((".", "__pycache__")) for part in name.parts)
    )


def _checked_site_folder(python: Path) -> Path:
    command = [str(python), "-I", "-c", _DESCRIBE, *_MIN_VERSIONS]
    python_version, site_folder, versions = json.loads(_run(command, f"{python} does not run"))
    if tuple(python_version) < _MIN_PYTHON:
        raise ServerError(
            f"The server's PL/Python embeds Python {_dotted(python_version)}. Use a PostgreSQL "
            f"built with Python {_dotted(_MIN_PYTHON)} or newer."
        )
    missing = [
        f"{name}>={_dotted(minimum)}"
        for name, minimum in _MIN_VERSIONS.items()
        if tuple(map(int, re.findall(r"\d+", versions.get(name, "")))) < minimum
    ]
    if missing:
        pip = shlex.join([str(python), "-m", "pip", "install", *missing])
        raise ServerError(
            f"The server's Python lacks {' and '.join(missing)}. Run `{pip}`, then run this "
            "command again."
        )
    return Path(site_folder)


def _compile(python: Path, package: Path, digest: str) -> None:
    command = [str(python), "-I", "-m", "compileall", "-q", str(package)]
    _run(command, f"{python} cannot compile strive_udf")
    write_whole(package / DIGEST_FILE, digest)


def _run(command: list[str], failure: str) -> str:
    result = subprocess.run(command, capture_output=True, text=True, umask=0o022)
    if result.returncode != 0:
        said = (result.stderr or result.stdout).strip()[-1000:]
        raise ServerError(f"{failure}. Mend this, then run the command again:\n{said}")
    return result.stdout


def _dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))
