"""Writes the fork into DIR as a Cargo package named rustls, and prints the lines that select it.

The package holds upstream's source with our patches applied. Our own modules and crates stay in
this repository, and the package refers to them there.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

# A package or a dependency, as `cargo metadata` describes it.
Metadata = dict[str, Any]

REPOSITORY = Path(__file__).resolve().parents[2]
FORK = REPOSITORY / "rustls-optls"
# The package keeps copies of the fork's files that it was made from, to notice when they change.
MADE_FROM = "made-from"
HINT = """The [patch] lines belong in the Cargo.toml at the root of your workspace.
Add this dependency too:
  rustls = { version = "0.23", features = ["optls"] }
Upstream has no feature of that name, so Cargo then fails rather than build without the fork."""


def quoted(value: object) -> str:
    """A string, a list or a truth value, as TOML and Rust write it."""
    return json.dumps(value, ensure_ascii=False)


def find_package(manifest: Path, name: str, *options: str) -> Metadata:
    command = ["cargo", "metadata", "--quiet", "--format-version=1", "--manifest-path"]
    output = subprocess.check_output([*command, str(manifest), *options], cwd=REPOSITORY)
    found: list[Metadata] = json.loads(output)["packages"]
    return next(package for package in found if package["name"] == name)


def fetch_upstream(fork: Metadata, scratch: Path) -> Metadata:
    """Has Cargo fetch the rustls that the fork pins, and check it against our Cargo.lock."""
    version = next(needed["req"] for needed in fork["dependencies"] if needed["name"] == "rustls")
    shutil.copy(REPOSITORY / "Cargo.lock", scratch)
    (scratch / "lib.rs").touch()
    (scratch / "Cargo.toml").write_text(
        '[workspace]\n[package]\nname = "fetch"\nedition = "2021"\n[lib]\npath = "lib.rs"\n'
        f"[dependencies]\nrustls = {{ version = {quoted(version)}, default-features = false }}\n"
    )
    return find_package(scratch / "Cargo.toml", "rustls")


def dependencies(package: Metadata, kind: str | None) -> dict[str, Metadata]:
    wanted = (needed for needed in package["dependencies"] if needed["kind"] == kind)
    return {needed["rename"] or needed["name"]: needed for needed in wanted}


def dependency_table(section: str, name: str, needed: Metadata) -> str:
    if needed["target"]:
        section = f"target.{quoted(needed['target'])}.{section}"
    keys = {
        "package": needed["name"],
        "version": needed["req"],
        "path": needed.get("path"),
        "features": needed["features"],
        "default-features": needed["uses_default_features"],
        "optional": needed["optional"],
    }
    lines = (f"{key} = {quoted(value)}\n" for key, value in keys.items() if value is not None)
    return f"\n[{section}.{name}]\n{''.join(lines)}"


def manifest(upstream: Metadata, fork: Metadata) -> str:
    """Upstream's name, version and features, with the dependencies of both."""
    needed = dependencies(upstream, None)
    for name, ours in dependencies(fork, None).items():
        theirs = needed.get(name, ours)["features"]
        needed[name] = ours | {"features": sorted({*theirs, *ours["features"]})}

    features = fork["features"] | upstream["features"] | {"optls": []}
    features["default"] = sorted({*upstream["features"]["default"], *fork["features"]["default"]})
    always_on = {f"dep:{name}" for name in needed if not needed[name]["optional"]}

    text = (
        "# Written by scripts/drop-in.\n[package]\n"
        f'name = "rustls"\nversion = {quoted(upstream["version"])}\n'
        f"edition = {quoted(upstream['edition'])}\nrust-version = {quoted(fork['rust_version'])}\n"
        f"license = {quoted(fork['license'])}\npublish = false\n"
        # Cargo hides the warnings of a registry's crates, but not those of a folder.
        '\n[lints.rust]\nwarnings = "allow"\n\n[features]\n'
    )
    for name, enabled in sorted(features.items()):
        text += f"{name} = {quoted([other for other in enabled if other not in always_on])}\n"
    for section, tables in [
        ("dependencies", needed),
        ("build-dependencies", dependencies(upstream, "build")),
    ]:
        text += "".join(dependency_table(section, name, tables[name]) for name in sorted(tables))
    return text


def apply_patches(package: Path) -> None:
    # Inside another repository, git would take the patches' paths from that one's root.
    environment = os.environ | {"GIT_CEILING_DIRECTORIES": str(package.parent)}
    for patch in sorted(FORK.glob("patches/*.patch")):
        command = ["git", "apply", "--whitespace=nowarn"]
        text = patch.read_text("utf-8").replace("@SRC@", quoted(str(FORK / "src"))[1:-1])
        subprocess.run(command, input=text.encode(), cwd=package, env=environment, check=True)


def replace(path: Path, old: str, new: str) -> None:
    text = path.read_text("utf-8")
    if old not in text:
        sys.exit(f"error: upstream's {path.name} no longer holds {old}")
    path.write_text(text.replace(old, new), "utf-8")


def module_with_path(declaration: re.Match[str]) -> str:
    file = FORK / "src" / f"{declaration[1]}.rs"
    if not file.exists():
        file = file.with_suffix("") / "mod.rs"
    return f"#[path = {quoted(str(file))}]\n{declaration[0]}"


def attach_our_modules(source: Path) -> None:
    # They need the standard prelude, ring, and a system call for TCP's window.
    replace(source / "lib.rs", "#![no_std]\n", "")
    replace(source / "lib.rs", "#![forbid(unsafe_code, ", "#![deny(unsafe_code, ")
    # The feature `ring` still decides which provider upstream's builders choose.
    for name in ["crypto/mod.rs", "test_macros.rs"]:
        replace(source / name, '#[cfg(feature = "ring")]', "")

    ours = re.split(r"(?m)^include!.*\n", (FORK / "src/lib.rs").read_text("utf-8"))[1]
    with (source / "lib.rs").open("a", encoding="utf-8") as lib:
        lib.write(re.sub(r"(?m)^(?:pub )?mod (\w+);", module_with_path, ours))


def make(package: Path, upstream: Metadata, fork: Metadata) -> None:
    original = Path(upstream["manifest_path"]).parent
    shutil.copytree(original / "src", package / "src", copy_function=shutil.copyfile)
    for licence in original.glob("LICENSE-*"):
        shutil.copyfile(licence, package / licence.name)
    apply_patches(package)
    attach_our_modules(package / "src")
    (package / "Cargo.toml").write_text(manifest(upstream, fork), "utf-8")

    shutil.copytree(FORK / "patches", package / MADE_FROM / "patches")
    (package / MADE_FROM / "src").mkdir()
    for name in ["Cargo.toml", "src/lib.rs"]:
        shutil.copyfile(FORK / name, package / MADE_FROM / name)
    shutil.copyfile(Path(__file__).with_name("drop_in_build.rs"), package / "build.rs")
    replace(package / "build.rs", '"@FORK@"', quoted(str(FORK)))


def install(package: Path, folder: Path) -> None:
    """Replaces what an earlier run wrote, and leaves any other file alone."""
    for name in ["src", MADE_FROM]:
        shutil.rmtree(folder / name, ignore_errors=True)
    shutil.copytree(package, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/drop-in", description=__doc__)
    parser.add_argument("folder", metavar="DIR", type=Path, help="new, empty, or an earlier run's")
    folder = parser.parse_args().folder.resolve()
    if folder.exists() and any(folder.iterdir()) and not (folder / MADE_FROM).is_dir():
        sys.exit(f"error: {folder} holds other files\n  help: name a new folder")

    fork = find_package(FORK / "Cargo.toml", "rustls-optls", "--no-deps")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        make(scratch / "rustls", fetch_upstream(fork, scratch), fork)
        install(scratch / "rustls", folder)
    print(f"[patch.crates-io]\nrustls = {{ path = {quoted(str(folder))} }}", flush=True)
    print(f"\n{HINT}", file=sys.stderr)


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
