"""Rebuilds the shipped atlas, the bug signatures and their page: python -m scripts.build_atlas FOLDER

FOLDER keeps the npm tarballs (about 550 MB), so that a second run downloads only new releases.
"""

import argparse
from pathlib import Path

from scripts.bug_patterns import build_bugs
from scripts.npm_libraries import listed_releases
from solkin.atlas.building import AtlasBuilder
from solkin.atlas.store import SHIPPED
from solkin.bugs import signatures
from solkin.parallel import collector_paused
from solkin.report.bugs_text import catalogue_markdown

CATALOGUE_PAGE = Path(__file__).parents[1] / "docs" / "catalogue.md"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--offline", action="store_true", help="look for no releases newer than FOLDER's")
    parser.add_argument("--bugs-only", action="store_true", help="leave the atlas as it is")
    arguments = parser.parse_args()
    releases = listed_releases(arguments.folder, arguments.offline)
    bugs = build_bugs(releases)
    signatures.SHIPPED.write_text(signatures.dump_bugs(bugs))
    CATALOGUE_PAGE.write_text(catalogue_markdown(bugs))
    print(f"{len(bugs)} bugs")
    if arguments.bugs_only:
        return
    builder = AtlasBuilder()
    for release in releases:
        texts = release.sources().values()
        builder.add_release(release.library, release.version, texts, release.spec, release.is_variant)
    atlas = builder.build()
    SHIPPED.write_bytes(atlas.to_bytes())
    print(f"{len(releases)} releases, {len(atlas.exacts):,} forms, {SHIPPED.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    with collector_paused():
        main()
