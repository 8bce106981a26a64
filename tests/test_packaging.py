"""The wheel, built from the git URL of a copy so that the checkout stays clean."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
INSTALLED_AS = {
    "loaders/strive_loaders": "strive_loaders",
    "migrations": "strive_sql/migrations",
    "schema": "strive_sql/schema",
    "strive_sql": "strive_sql",
    "udf/strive_udf": "strive_udf",
}


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *arguments, "--no-deps"], check=True)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    copy = tmp_path_factory.mktemp("source")
    for folder in INSTALLED_AS:
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in "pyproject.toml", "README.md", "LICENSE", ".gitignore":
        shutil.copy(ROOT / name, copy)
    git = ["git", "-C", copy, "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for arguments in ["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Copy"]:
        subprocess.run([*git, *arguments], check=True)
    pip("wheel", f"git+{copy.as_uri()}", "--wheel-dir", copy / "dist")
    [built] = (copy / "dist").iterdir()
    return built


def test_the_wheel_holds_every_source_file_and_the_licence(wheel):
    sources = {
        f"{package}/{path.relative_to(ROOT / folder).as_posix()}"
        for folder, package in INSTALLED_AS.items()
        for path in (ROOT / folder).rglob("[!.]*")
        if path.is_file() and "__pycache__" not in path.parts
    }

    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()

    assert {Path(name).suffix for name in sources} >= {".py", ".sql", ".yaml", ".control"}
    assert {name for name in names if ".dist-info/" not in name} == sources
    assert any(name.endswith("/LICENSE") for name in names)


def test_the_command_works_from_the_wheel_installed_elsewhere(wheel, database_url, tmp_path):
    pip("install", wheel, "--target", tmp_path)
    # With -S the dependencies are on the path, but an editable install of the checkout is not.
    path = os.pathsep.join([str(tmp_path), *map(sysconfig.get_path, ("purelib", "platlib"))])

    def run(*arguments):
        return subprocess.check_output(
            [sys.executable, "-S", tmp_path / "bin" / "strive-sql", *arguments],
            env=os.environ | {"PYTHONPATH": path, "STRIVE_DATABASE_URL": database_url},
            cwd=tmp_path / "bin",
        )

    run("init")

    assert json.loads(run("search", "bus cuts into ego lane", "--json")) == []


def test_the_extensions_version_does_not_depend_on_what_was_imported_first():
    program = "import {}; from strive_sql.server.extension import version; print(version())"

    first, second = (
        subprocess.check_output([sys.executable, "-c", program.format(module)])
        for module in ("strive_udf.language", "strive_udf.pair_shorthands")
    )

    assert first == second
