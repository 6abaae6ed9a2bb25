"""The Linux driver builds without a warning, for Debian 12's kernel and for its backport."""

import os
import re
import shutil
import subprocess

from guest import KERNEL
from tool import BUILD, ROOT, run_tool

# The packages are fetched again only when there is a newer backport.
DOWNLOADS = BUILD / "backported-headers"


def output_of(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def check_builds(headers, release, folder, *options):
    source = shutil.copytree(ROOT / "firmware/host/driver", folder / "driver")
    make = ["make", "-s", f"-j{os.cpu_count()}", "-C", headers, f"M={source}", "W=1"]
    without_pahole = "CONFIG_DEBUG_INFO_BTF_MODULES="
    printed = output_of(*make, f"MAIA_INCLUDE={BUILD}/include", without_pahole, *options)
    assert not re.search(r"warning|error", printed, re.IGNORECASE), printed
    assert f"vermagic={release}.".encode() in (source / "maia.ko").read_bytes()


def unpack_backported_headers(folder):
    """From the mirror that the system uses, with package lists of our own. Needs no root."""
    uris = output_of("apt-get", "update", "--print-uris")
    mirror = re.search(r"'(\S+)/dists/bookworm/InRelease'", uris)[1]
    key = "/usr/share/keyrings/debian-archive-keyring.gpg"
    (folder / "lists/partial").mkdir(parents=True)
    (folder / "sources.list").write_text(
        f"deb [signed-by={key}] {mirror} bookworm-backports main\n"
    )
    apt = [
        f"-oDir::Etc::SourceList={folder}/sources.list",
        "-oDir::Etc::SourceParts=/dev/null",
        f"-oDir::State::Lists={folder}/lists",
        f"-oDir::Cache={folder}",
    ]

    def needed_by(package):
        listing = output_of("apt-cache", *apt, "depends", package)
        return re.findall(r"Depends: (linux-(?:headers|kbuild)\S+)", listing)

    output_of("apt-get", *apt, "-oAPT::Update::Error-Mode=any", "update")
    [headers] = needed_by("linux-headers-amd64")
    kept = DOWNLOADS / headers
    if not kept.exists():
        shutil.rmtree(DOWNLOADS, ignore_errors=True)
        partial = DOWNLOADS / "partial"
        partial.mkdir(parents=True)
        output_of("apt-get", *apt, "download", headers, *needed_by(headers), cwd=partial)
        partial.rename(kept)
    for package in kept.glob("*.deb"):
        output_of("dpkg-deb", "--extract", package, folder)
    makefile = folder / "usr/src" / headers / "Makefile"
    makefile.write_text(makefile.read_text().replace("/usr/src/", f"{folder}/usr/src/"))
    return makefile.parent


def test_it_builds_for_6_1_and_sparse_finds_nothing(tmp_path):
    if not KERNEL.exists():
        run_tool("linux", "--module", "none", "--set", "xpus=1", "--", "true", cwd=tmp_path)
    check_builds(KERNEL / "headers", "6.1", tmp_path, "C=1")


def test_it_builds_for_6_12(tmp_path):
    check_builds(unpack_backported_headers(tmp_path), "6.12", tmp_path)
