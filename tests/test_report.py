"""Opens the page of --report in headless Chromium. Run with: AMDOPT=target/debug/amdopt python3 tests/test_report.py"""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).resolve().parent.parent
SAXPY = ROOT / "testdata" / "examples" / "saxpy.ll"
LOOP = """define amdgpu_kernel void @sum(ptr addrspace(1) %p) {
start:
  br label %loop
loop:
  %i = phi i32 [0, %start], [%next, %loop]
  %place = getelementptr i32, ptr addrspace(1) %p, i32 %i
  %next = load i32, ptr addrspace(1) %place
  %is_end = icmp sgt i32 %next, 99
  br i1 %is_end, label %end, label %loop
end:
  store i32 %next, ptr addrspace(1) %p
  ret void
}"""


class Report(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        playwright = cls.enterClassContext(sync_playwright())
        cls.browser = playwright.chromium.launch(executable_path="/usr/bin/chromium")
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))

    def open(self, source, *flags):
        report = self.folder / "report.html"
        subprocess.run([os.environ["AMDOPT"], *flags, source, f"--report={report}"], check=True, capture_output=True)
        page, complaints, requests = self.browser.new_page(), [], []
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("request", lambda request: requests.append(request.url))
        self.addCleanup(lambda: self.assertEqual((complaints, requests), ([], [report.as_uri()])))
        page.goto(report.as_uri())
        for button in page.locator("button[aria-pressed=false]:enabled").element_handles():
            button.click()
        return page

    def view(self, page, name):
        return page.get_by_role("region", name=name, exact=True)

    def test_a_value_lights_up_in_every_view(self):
        page = self.open(SAXPY, "--mcpu=cypress")
        self.view(page, "read").locator(".line", has_text="generic.store").locator(".value").last.click()
        expect(self.view(page, "source").locator(".lit")).to_contain_text(["%sum = fadd"])
        expect(self.view(page, "legalize").locator(".line.lit")).to_contain_text(["generic.fadd"] * 4)
        expect(self.view(page, "schedule").locator("td.lit")).to_have_text(["MULADD_IEEE"] * 4)
        self.assertGreater(self.view(page, "schedule").locator("rect.lit").count(), 0)
        self.assertGreater(self.view(page, "rules").locator(".lit").count(), 0)
        page.keyboard.press("Escape")
        expect(page.locator(".lit")).to_have_count(0)

    def test_it_shows_slots_pressure_and_times(self):
        page = self.open(SAXPY, "--mcpu=cypress")
        expect(self.view(page, "schedule").locator("tr").first).to_have_text("xyzwtdwords")
        # Both vectors, and the index of the store.
        expect(self.view(page, "schedule")).to_contain_text("dwords: at most 9.")
        expect(self.view(page, "times")).to_contain_text("r600-bundle")
        page = self.open(ROOT / "testdata" / "gcn" / "control.ll", "--mcpu=gfx900")
        expect(self.view(page, "schedule").locator("tr").first).to_have_text("scalarvectormemoryLDSVGPRsSGPRs")

    def test_it_shows_the_assembly_and_its_loops(self):
        source = self.folder / "loop.ll"
        source.write_text(LOOP)
        for chip, load, row in ("gfx900", "_load_dword", r"sum.L\w+ *\d+ *1 *\d+ VGPRs"), ("cypress", "VTX_READ", r"sumCF \d+ *1 *\d+ GPRs"):
            page = self.open(source, f"--mcpu={chip}")
            self.view(page, "source").locator(".line", has_text="load").click()
            expect(self.view(page, "assembly").locator(".lit", has_text=load)).to_have_count(1)
            expect(self.view(page, "loops").locator("tr.lit")).to_have_text(re.compile(row))

    def test_it_shows_what_a_pass_has_changed(self):
        page = self.open(SAXPY, "--mcpu=cypress")
        removed = self.view(page, "legalize").locator("del", has_text="generic.fadd")
        expect(removed).to_be_hidden()
        page.get_by_label("Show what each pass changed").check()
        expect(removed).to_be_visible()
        expect(self.view(page, "legalize").locator(".added", has_text="generic.fadd")).to_have_count(4)
        expect(self.view(page, "legalize").locator(".added", has_text="generic.return")).to_have_count(0)

    def test_text_from_the_input_stays_text(self):
        markup = "</script><!--<b id=x>{data}&amp;"
        source = self.folder / "<i>.ll"
        source.write_text(f'; {markup}\ndefine amdgpu_kernel void @"{markup}"() {{ ret void }}')
        page = self.open(source, "--mcpu=cayman")
        expect(page.locator("b, i")).to_have_count(0)
        expect(page.locator("h1")).to_contain_text("<i>.ll")
        for name in ("source", "read", "schedule"):
            expect(self.view(page, name)).to_contain_text(markup)


if __name__ == "__main__":
    unittest.main()
