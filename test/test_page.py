"""The HTML report, in headless Chromium."""
import json
import os
import re
import shutil
import subprocess
import unittest
from urllib.parse import unquote

from support import DATA, Case
from test_command import HOSTILE, hostile_trace

CHROMIUM = shutil.which("chromium")
# Runs after the page's own script, and leaves what a person would see in the title.
PROBE = """<script>
const texts = selector => [...document.querySelectorAll(selector)].map(e => e.textContent);
const seen = {threads: texts("#threads td:first-child"), files: texts("#files td:first-child"),
  total: texts("#total")[0], bars: texts("#timeline .bars div").length, frames: texts("#flame div"),
  histograms: texts(".histogram h2"), injected: texts("b").length};
[...document.querySelectorAll("#threads button")].find(b => b.textContent == "tid").click();
seen.sorted = texts("#threads td:nth-child(2)");
[...document.querySelectorAll("#flame div")].pop().click();
seen.zoomed = texts("#flame div").length;
document.title = encodeURIComponent(JSON.stringify(seen));
</script>"""


# Ubuntu has no Chromium package, only a snap. CI has to have one.
@unittest.skipUnless(CHROMIUM or os.environ.get("CI"), "chromium is not installed")
class Page(Case):
    def shown(self, *arguments):
        page = self.folder / "page.html"
        self.succeed("report", *arguments, "--html", page)
        self.assertNotRegex(page.read_text(), r"https?:|src=|href=")
        self.write(page.read_text() + PROBE, "probe.html")
        dom = subprocess.run(
            [CHROMIUM, "--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking",
             "--disable-component-update", "--disable-sync", f"--user-data-dir={self.folder}/profile",
             *(["--no-sandbox"] if os.geteuid() == 0 else []), "--dump-dom", f"file://{self.folder}/probe.html"],
            capture_output=True, text=True, timeout=200).stdout
        return json.loads(unquote(re.search("<title>(.*?)</title>", dom)[1]))

    def test_a_recording(self):
        seen = self.shown(DATA / "demo.dat", "--inodes", DATA / "demo-inodes.txt")
        self.assertEqual((seen["threads"][0], seen["files"][0]), ("cold-reader", "/slow/data/catalog.db"))
        self.assertIn("10.8 s of thread time, in 1,328 waits", seen["total"])
        self.assertEqual(seen["sorted"], ["232", "231", "230", "229", "228", "127"])
        self.assertEqual(seen["bars"], 200)
        self.assertEqual(len(seen["histograms"]), 2)
        self.assertIn("folio_wait_bit_common", seen["frames"])
        self.assertLess(seen["zoomed"], len(seen["frames"]))

    def test_names_stay_text(self):
        seen = self.shown(self.write(hostile_trace()))
        self.assertCountEqual(seen["threads"], HOSTILE)
        self.assertEqual(seen["injected"], 0)

    def test_only_our_own_page_is_replaced(self):
        page = self.write("someone's work", "page.html")
        self.refused("--force replaces it", "report", DATA / "format-1.db", "--html", page)
        self.succeed("report", DATA / "format-1.db", "--html", page, "--force")
        self.succeed("report", DATA / "format-1.db", "--html", page)
