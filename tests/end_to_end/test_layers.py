"""Dependencies between the layers point one way."""

import re
import unittest

from harness import ROOT, main

BASE = {"support", "model", "hardware"}
FACTS = {"project", "device", "profile", "join"}
MAY_INCLUDE = {
    "analyzer/support": {"support"},
    "analyzer/model": {"support", "model"},
    "analyzer/hardware": BASE,
    "analyzer/project": BASE | {"project"},
    "analyzer/source": BASE | {"source", "clang"},
    "analyzer/device": BASE | {"device"},
    "analyzer/profile": BASE | {"profile", "cupti_probe"},
    "analyzer/join": BASE | {"join"},
    "rules": BASE,
    "analyzer/report": BASE | {"report"},
    "analyzer/engine": BASE | FACTS | {"engine"},
    "analyzer/lsp": BASE | FACTS | {"engine", "report", "lsp"},
    "analyzer/cli": BASE | FACTS | {"engine", "report", "lsp", "cli", "cupti_probe"},
    "cupti_probe": {"cupti_probe"},
}
LAYERS = set().union(*MAY_INCLUDE.values())
# The clang-tidy plugin is a front end, which has to be built with Clang's headers.
FRONT_ENDS = ROOT / "analyzer/source/tidy"


def includes(folder):
    for path in sorted((ROOT / folder).rglob("*")):
        if path.suffix in (".h", ".cpp") and "resources" not in path.parts and FRONT_ENDS not in path.parents:
            for name in re.findall(r'^#include [<"](.+)[>"]', path.read_text(), re.MULTILINE):
                yield str(path.relative_to(ROOT)), name


class Layers(unittest.TestCase):
    def test_every_folder_is_a_known_layer(self):
        folders = {f"analyzer/{path.name}" for path in (ROOT / "analyzer").iterdir() if path.is_dir()}
        self.assertLessEqual(folders, set(MAY_INCLUDE))

    def test_includes_point_down(self):
        for folder, allowed in MAY_INCLUDE.items():
            wrong = [pair for pair in includes(folder) if pair[1].split("/")[0] in LAYERS - allowed]
            self.assertEqual(wrong, [])

    def test_rules_and_reports_do_no_input_or_output(self):
        banned = {"fstream", "iostream", "cstdio", "unistd.h", "support/process.h", "support/cache.h"}
        for folder in ("rules", "analyzer/report"):
            self.assertEqual([pair for pair in includes(folder) if pair[1] in banned], [])

    def test_the_probe_needs_none_of_the_analyzers_libraries(self):
        self.assertEqual([p for p in includes("cupti_probe") if p[1].split("/")[0] in ("llvm", "nlohmann", "fmt")], [])

    def test_no_two_headers_define_one_type(self):
        # The linker would merge their members without a word.
        homes = {}
        for path in sorted((ROOT / "analyzer").rglob("*.h")):
            text = path.read_text()
            namespace = tuple(re.findall(r"^namespace (\S+)", text, re.MULTILINE)[:1])
            for name in re.findall(r"^(?:struct|class|enum class) (\w+) [{:]", text, re.MULTILINE):
                self.assertEqual(homes.setdefault((namespace, name), path), path, name)

    def test_every_rule_has_its_page(self):
        rules = ROOT / "rules"
        self.assertEqual({p.stem for p in rules.glob("*.cpp")}, {p.stem for p in rules.glob("*.md")})


if __name__ == "__main__":
    main()
