"""Takes a screenshot of the built page, showing a sample or files: `shot.py digits --out x.png`."""

import argparse
import sys
from pathlib import Path

from make_site import SITE
from toolchain import ROOT

sys.path.insert(0, str(ROOT))
from e2e.driver import Surecut, chromium, serving


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="*", help="a sample's key, or files")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--width", type=int, default=1360)
    parser.add_argument("--height", type=int, help="the whole page, unless given")
    parser.add_argument("--scheme", choices=["light", "dark"], default="light")
    options = parser.parse_args()
    with serving(SITE) as address, chromium() as browser:
        viewport = {"width": options.width, "height": options.height or 900}
        app = Surecut(browser.new_page(viewport=viewport, color_scheme=options.scheme), address)
        app.open()
        if options.inputs and Path(options.inputs[0]).is_file():
            app.upload(*options.inputs)
        elif options.inputs:
            app.sample(options.inputs[0])
        app.page.wait_for_timeout(1000)
        app.page.screenshot(path=options.out, full_page=options.height is None)
        print(*app.errors, sep="\n")


if __name__ == "__main__":
    main()
