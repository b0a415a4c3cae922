"""Builds the program and the DuckDB extensions into the wheel's data, and leaves the rest to maturin."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import maturin

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
DATA = HERE / "build/data"

os.environ["MATURIN_NO_MISSING_BUILD_BACKEND_WARNING"] = "1"


def build_wheel(
    wheel_directory: str, config_settings: dict[str, str] | None = None, metadata_directory: str | None = None
) -> str:
    shutil.rmtree(DATA, ignore_errors=True)
    # Cargo, make and maturin each run in another folder.
    target = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
    os.environ["CARGO_TARGET_DIR"] = str(target)
    subprocess.run(["cargo", "build", "--locked", "--release"], cwd=ROOT, check=True)
    add(target / "release/skipstone", "scripts")
    if sys.platform == "linux" and shutil.which("make") and shutil.which(os.environ.get("CXX", "g++")):
        # A warning from a newer compiler must not stop an install.
        subprocess.run(["make", f"-j{os.cpu_count()}", "-C", ROOT / "integrations/duckdb", "WARNINGS="], check=True)
        for extension in (ROOT / "integrations/duckdb/build").glob("*.duckdb_extension"):
            add(extension, "platlib/skipstone/extensions")
    return str(maturin.build_wheel(wheel_directory, config_settings, metadata_directory))


def add(file: Path, place: str) -> None:
    (DATA / place).mkdir(parents=True, exist_ok=True)
    shutil.copy(file, DATA / place)
