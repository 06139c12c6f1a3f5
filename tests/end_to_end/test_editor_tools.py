"""Neovim, clangd and clang-tidy on a CMake project."""

import json
import os
import re
import shutil
import tempfile
import unittest
from pathlib import Path

from harness import KERNLINT, ROOT, ScratchTest, main, needs

PLUGIN = KERNLINT.parents[1] / "lib/kernlint/kernlint-tidy.so"
CLANGD, CLANG_TIDY = (f"{name}-22" if shutil.which(f"{name}-22") else name for name in ("clangd", "clang-tidy"))
needs_plugin = unittest.skipUnless(PLUGIN.exists(), "the clang-tidy plugin was not built")

# Follows the documented set-up, and prints what the buffer then shows.
WATCH_BUFFER = """
vim.cmd.edit('sample.cu')
local function shown()
  local texts = {}
  for _, mark in ipairs(vim.api.nvim_buf_get_extmarks(0, -1, 0, -1, { details = true })) do
    for _, chunk in ipairs(mark[4].virt_text or {}) do table.insert(texts, chunk[1]) end
  end
  return texts
end
local function finish()
  vim.fn.writefile({ vim.json.encode({ diagnostics = vim.diagnostic.get(0), shown = shown() }) }, 'shown.json')
  vim.cmd('qall!')
end
vim.uv.new_timer():start(100, 100, vim.schedule_wrap(function()
  vim.cmd('redraw!')
  if #vim.diagnostic.get(0) > 0 and table.concat(shown()):find('registers') then finish() end
end))
vim.defer_fn(finish, 120000)
"""


@needs("cmake", "make", "nvcc")
class CMakeProject(ScratchTest):
    @classmethod
    def setUpClass(cls):
        cls.project = Path(tempfile.mkdtemp(prefix="kernlint-test-")).resolve()
        cls.addClassCleanup(shutil.rmtree, cls.project)
        shutil.copytree(ROOT / "tests/data/editor_project", cls.project, dirs_exist_ok=True)

    def setUp(self):
        self.folder = self.project
        if not (self.folder / "clang").exists():
            self.run_program("cmake", "-B", "build", "-G", "Unix Makefiles")
            self.kernlint("compile-db", "-p", "build", "-o", "clang", "--headers")

    def tidy(self, *arguments, status=0):
        command = CLANG_TIDY, "-load", PLUGIN, "-p", "clang", "--checks=-*,kernlint-*", *arguments, "sample.cu"
        return self.run_program(*command, status=status).stdout

    def tidy_findings(self, *arguments):
        found = re.findall(r"([\w.]+):(\d+):(\d+): (warning|remark): (.*) \[kernlint-(.*)\]", self.tidy(*arguments))
        return {(rule, file, int(line), int(column), level, text) for file, line, column, level, text, rule in found}

    def source_rules(self):
        return set(re.findall(r"kernlint-(\S+)", self.tidy("--list-checks")))

    def check_findings(self, *arguments):
        rules = self.source_rules()
        return {
            (f["rule"], Path(f["file"]).name, f["line"], f["column"] or 1,
             "remark" if f["severity"] == "note" else "warning", f["message"])
            for f in self.report("-p", "build", *arguments, status=1)["findings"]
            if f["rule"] in rules
        }

    @needs("nvim")
    def test_neovim_shows_a_diagnostic_and_an_inlay_hint(self):
        documented = re.search(r"```lua\n(.*?)```", (ROOT / "docs/editors.md").read_text(), re.DOTALL).group(1)
        homes = {f"XDG_{kind}_HOME": str(self.folder / "home") for kind in ("CONFIG", "DATA", "STATE")}
        path = f"{KERNLINT.parent}:{os.environ['PATH']}"
        environment = {**homes, "PATH": path, "KERNLINT_CACHE_DIR": str(self.folder / "cache")}
        self.write("init.lua", documented)
        self.write("watch.lua", WATCH_BUFFER)
        self.run_program("nvim", "--headless", "-n", "-u", "init.lua", "-S", "watch.lua", env=environment)
        seen = json.loads((self.folder / "shown.json").read_text())
        places = [(d["code"], d["lnum"] + 1, d["col"]) for d in seen["diagnostics"]]
        self.assertIn(("invalid-launch", 14, 2), places)
        self.assertRegex("\n".join(seen["shown"]), r"\d+ registers · 0 B shared · 256 B stack · 100% occupancy")

    @needs(CLANGD)
    def test_clangd_finds_no_errors_in_the_rewritten_database(self):
        def check(folder, file, status):
            command = CLANGD, f"--check={file}", f"--compile-commands-dir={folder}"
            return self.run_program(*command, status=status).stderr

        self.assertNotIn(" 0 errors", check("build", "sample.cu", None))
        for file in ("sample.cu", "include/histogram.cuh", "host.cpp"):
            self.assertIn(" 0 errors", check("clang", file, 0))

    @needs(CLANG_TIDY)
    @needs_plugin
    def test_the_plugin_reports_what_check_does(self):
        found = self.tidy_findings()
        self.assertEqual(found, self.check_findings())
        expected = {14: "invalid-launch", 15: "partial-warp", 17: "grid-limit-risk", 25: "device-pointer-on-host"}
        self.assertEqual({line: rule for rule, _, line, *_ in found}, expected)

    @needs(CLANG_TIDY)
    @needs_plugin
    def test_the_plugin_takes_cards_and_thresholds_from_the_settings_or_its_options(self):
        self.addCleanup(self.write(".kernlint.yaml", "devices: [h100]\nrules:\n  invalid-launch: off\n").unlink)
        found = self.tidy_findings()
        self.assertEqual(found, self.check_findings())
        self.assertIn("device-memory-limit", {rule for rule, *_ in found})
        self.assertNotIn("invalid-launch", {rule for rule, *_ in found})

        options = {"kernlint.Device": "h200", "kernlint-partial-warp.idle_share": "0.9"}
        found = self.tidy_findings("--config=" + json.dumps({"CheckOptions": options}))
        self.assertEqual({rule for rule, *_ in found}, {"grid-limit-risk", "device-pointer-on-host"})
        self.assertIn("h10000", self.tidy("--config={CheckOptions: {kernlint.Device: h10000}}", status=1))

    @needs(CLANG_TIDY)
    @needs_plugin
    def test_the_manual_lists_the_checks(self):
        documented = set(re.findall(r"`kernlint-([a-z-]+)`", (ROOT / "docs/editors.md").read_text()))
        self.assertEqual(documented, self.source_rules())


@needs("nvcc")
class CompileDb(ScratchTest):
    def rewrite(self, commands, *arguments, status=0):
        entries = [{"directory": "..", "file": line.split()[-1], "command": line, "output": "o"} for line in commands]
        self.write("build/compile_commands.json", json.dumps(entries))
        self.errors = self.kernlint("compile-db", "-p", "build", "-o", ".", *arguments, status=status).stderr
        return json.loads((self.folder / "compile_commands.json").read_text())

    def test_each_kind_of_entry(self):
        cuda, host, plain, clang = self.rewrite([
            "nvcc -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90a,code=sm_90a -rdc=true -DN=4 -c a.cu",
            "nvcc -arch=sm_90 -Xcompiler -fPIC -DN=4 -c b.cpp",
            "g++ -Wall -c c.cpp",
            "clang++ -Wall --offload-arch=sm_80 -c d.cu",
        ])
        self.assertLessEqual({"--cuda-gpu-arch=sm_90a", "-fgpu-rdc", "-DN=4", "a.cu"}, set(cuda["arguments"]))
        self.assertEqual((cuda["directory"], cuda["output"], "command" in cuda), (str(self.folder), "o", False))
        self.assertEqual([word for word in host["arguments"] if "sm_90" in word or word == "-DN=4"], ["-DN=4"])
        self.assertEqual(plain["command"], "g++ -Wall -c c.cpp")
        self.assertEqual(clang["arguments"][:3], ["clang++", "-Wall", "--offload-arch=sm_80"])

    def test_a_card_chooses_the_architecture(self):
        both = "nvcc -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90 -c a.cu"
        [entry] = self.rewrite([both], "--device", "rtx4090", "--side", "host")
        self.assertLessEqual({"--cuda-gpu-arch=sm_80", "--cuda-host-only"}, set(entry["arguments"]))

    def test_a_bad_entry_is_named_and_the_others_are_written(self):
        bad, good = self.rewrite(["nvcc --options-file gone.rsp -c a.cu", "nvcc -c b.cu"], status=2)
        self.assertRegex(self.errors, "a.cu.*gone.rsp")
        self.assertEqual((bad["command"].split()[0], good["arguments"][0]), ("nvcc", "clang++"))

    def test_the_builds_own_database_is_never_overwritten(self):
        (self.folder / "compile_commands.json").symlink_to("build/compile_commands.json")
        self.rewrite(["nvcc -c a.cu"])
        self.assertIn("overwrite", self.kernlint("compile-db", "-p", "build", "-o", "build", status=2).stderr)
        self.assertIn("nvcc -c a.cu", (self.folder / "build/compile_commands.json").read_text())


if __name__ == "__main__":
    main()
