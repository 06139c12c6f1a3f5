"""Files, folders and compile databases, good and bad."""

import json
import os
import shutil
from pathlib import Path

from harness import ScratchTest, main, needs
from programs import CLEAN, FLAWED, FLAWED_FINDINGS, alarms, statuses

CMAKE_PROJECT = """cmake_minimum_required(VERSION 3.25)
project(demo LANGUAGES CUDA)
foreach(size 32 64)
  add_library(demo${size} src/tally.cpp)
  target_include_directories(demo${size} PRIVATE "some headers")
  target_compile_definitions(demo${size} PRIVATE SIZE=${size} NAME="a b")
endforeach()
set_source_files_properties(src/tally.cpp PROPERTIES LANGUAGE CUDA)
set_target_properties(demo32 PROPERTIES CUDA_ARCHITECTURES 80-real)
set_target_properties(demo64 PROPERTIES CUDA_ARCHITECTURES 90-virtual CUDA_SEPARABLE_COMPILATION ON)
"""
SIZED = "#include <size.h>\nstatic_assert(sizeof(NAME) == 4);\n" + FLAWED.replace("64", "size").replace("63", "31")


class Databases(ScratchTest):
    def snapshot(self):
        return {path: path.stat().st_mtime_ns for path in self.folder.rglob("*")}

    def check_cmake_project(self, generator):
        self.write("CMakeLists.txt", CMAKE_PROJECT)
        self.write("some headers/size.h", "constexpr int size = SIZE;\n")
        self.write("src/tally.cpp", SIZED)
        self.run_program("cmake", "-B", "build", "-G", generator, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
        before = self.snapshot()
        report = self.report(status=1)
        self.assertEqual(statuses(report), {"src/tally.cpp": "complete"})
        self.assertEqual({(k["arch"], k["stack_bytes"]) for k in report["kernels"]}, {("sm_80", 128), ("sm_90", 256)})
        self.assertEqual(self.snapshot(), before)

    def test_cmake_with_ninja(self):
        self.check_cmake_project("Ninja")

    def test_cmake_with_makefiles(self):
        self.check_cmake_project("Unix Makefiles")

    @needs("bear")
    def test_bear(self):
        self.write("a.cu", FLAWED)
        self.run_program("bear", "--", "sh", "-c", "nvcc -gencode arch=compute_86,code=sm_86 -c a.cu")
        report = self.report(status=1)
        self.assertEqual([kernel["arch"] for kernel in report["kernels"]], ["sm_86"])

    def test_a_card_is_judged_with_the_commands_that_serve_it(self):
        self.write("a.cu", CLEAN)
        commands = [f"nvcc -gencode arch=compute_{number},code=sm_{number} -c a.cu" for number in (80, 90)]
        entries = [{"directory": ".", "file": "a.cu", "command": command} for command in commands]
        self.write("compile_commands.json", json.dumps(entries))
        report = self.report("--device", "a100", "--device", "h100")
        self.assertEqual({k["arch"]: k["devices"] for k in report["kernels"]}, {"sm_80": ["a100"], "sm_90": ["h100"]})
        self.assertEqual(alarms(self.report("--device", "t4", status=1)), {("missing-architecture", 1)})

    def test_clang_entries_use_clang(self):
        clang = shutil.which("clang++-22") or shutil.which("clang++")
        self.write("a.cu", "#ifndef __clang__\n#error not Clang\n#endif\n" + FLAWED)
        # conda-forge keeps the headers under targets/, and its Clang lacks a macro that CUDA 13.2 needs.
        root = Path(shutil.which("nvcc")).resolve().parents[1]
        toolkit = next(path for path in [root, *root.glob("targets/*")] if (path / "include/cuda.h").exists())
        flags = ["-O2", "--cuda-gpu-arch=sm_80", f"--cuda-path={toolkit}", "-D_NV_RSQRT_SPECIFIER="]
        entry = {"directory": ".", "file": "a.cu", "arguments": [clang, *flags, "-c", "a.cu"]}
        self.write("compile_commands.json", json.dumps([entry]))
        report = self.report(status=1)
        self.assertEqual([(k["arch"], k["stack_bytes"]) for k in report["kernels"]], [("sm_80", 256)])


class BadInput(ScratchTest):
    def test_other_files_are_still_reported(self):
        self.write("good.cu", FLAWED)
        self.write("bad.cu", '#include "absent.h"\n')
        report = self.report("good.cu", "bad.cu", "missing.cu", status=2)
        self.assertEqual(statuses(report), {"good.cu": "complete", "bad.cu": "failed", "missing.cu": "failed"})
        self.assertEqual(alarms(report), FLAWED_FINDINGS)
        reasons = {row["path"]: row["reason"] for row in report["files"]}
        self.assertIn("absent.h", reasons["bad.cu"])
        self.assertIn("No such file", reasons["missing.cu"])

    def test_an_empty_value_does_not_take_the_next_option(self):
        self.write("clean.cu", CLEAN)
        done = self.kernlint("check", "clean.cu", "--program-args=", "--format=json")
        self.assertEqual(statuses(json.loads(done.stdout)), {"clean.cu": "complete"})

    def test_wrong_usage_names_its_cause(self):
        self.write("a.cu", CLEAN)
        self.write("broken/compile_commands.json", "[{")
        for arguments, cause in [
            (["check", "a.cu", "--device", "rtx409"], "rtx4090"),
            (["check", "-p", "broken"], "not a compile database"),
            (["check", "-p", "nowhere"], "nowhere"),
            (["check", "a.cu", "--watchdog", "soon"], "'soon'"),
            (["check", "a.cu", "--shard", "3/2"], "'3/2'"),
            (["check", "a.cu", "--devise", "t4"], "'--device'"),
            (["check", "a.cu", "-DTILE=32"], "flags for nvcc go after '--'"),
            (["check", "a.cu", "--", "-arch=hopper"], "'hopper'"),
            (["chekc"], "'check'"),
            (["explain", "local-memroy"], "'local-memory'"),
        ]:
            with self.subTest(arguments):
                self.assertIn(cause, self.kernlint(*arguments, status=2).stderr)

    def test_a_file_that_only_clang_rejects_keeps_its_ptxas_findings(self):
        self.write("a.cu", "#ifdef __clang__\n#include <only_for_clang.h>\n#endif\n" + FLAWED)
        report = self.report("a.cu", "--fail-on", "never")
        self.assertEqual(statuses(report), {"a.cu": "partial"})
        self.assertEqual(report["kernels"][0]["stack_bytes"], 256)
        self.assertIn("local-memory", {rule for rule, _ in alarms(report)})

    def test_without_nvcc_the_source_rules_run(self):
        self.write("a.cu", FLAWED)
        report = self.report("a.cu", status=1, env={"PATH": "/nowhere", "CUDA_HOME": "/nowhere", "CUDACXX": ""})
        self.assertEqual(alarms(report), {("invalid-launch", 6)})
        self.assertEqual(statuses(report), {"a.cu": "partial"})
        self.assertIn("nvcc was not found", report["files"][0]["reason"])

    def test_a_huge_file_is_refused(self):
        os.truncate(self.write("huge.cu", ""), 65 << 20)
        self.assertIn("64 MiB", self.report("huge.cu", status=2)["files"][0]["reason"])

    def test_a_utf16_source_is_refused_with_the_cause(self):
        self.write("wide.cu", CLEAN.encode("utf-16"))
        self.assertIn("UTF-16", self.report("wide.cu", status=2)["files"][0]["reason"])

    def test_code_that_nests_too_deeply_is_partial(self):
        self.write("deep.cu", CLEAN.replace("256", "(" * 3000 + "256" + ")" * 3000))
        self.write("good.cu", FLAWED)
        report = self.report(status=1)
        self.assertEqual(statuses(report), {"deep.cu": "partial", "good.cu": "complete"})
        self.assertIn("nesting", report["files"][0]["reason"])

    def test_json_that_nests_too_deeply_is_refused(self):
        entry = '[{"directory": ".", "file": "a.cu", "command": "nvcc -c a.cu", "more": %s}]'
        self.write("deep.json", entry % ("[" * 500_000 + "]" * 500_000))
        for arguments in (["compile-db", "-o", "out", "-p"], ["check", "-p"], ["check", "--baseline"], ["merge"]):
            with self.subTest(arguments):
                self.assertIn("nests too deeply", self.kernlint(*arguments, "deep.json", status=2).stderr)


class FilesAsPeopleSaveThem(ScratchTest):
    def test_encodings_and_line_ends(self):
        text = FLAWED.replace("{};", "{};  // café")
        self.write("crlf.cu", text.replace("\n", "\r\n").rstrip())
        self.write("mark.cu", text.encode("utf-8-sig"))
        self.write("latin.cu", text.encode("latin-1"))
        self.assert_each_is_flawed(self.report(status=1), 3)

    def test_a_file_that_includes_itself(self):
        self.write("a.cu", "#ifdef AGAIN\n" + CLEAN + "#else\n#define AGAIN\n#include __FILE__\n#endif\n")
        self.assertEqual([kernel["name"] for kernel in self.report("a.cu")["kernels"]], ["clear"])

    def test_awkward_paths_never_reach_a_shell(self):
        for folder in ("é 'a' \"b\"", "$(touch expanded) `touch expanded`"):
            self.write(f"{folder}/{folder}.cu", FLAWED)
        self.write("elsewhere/real.txt", FLAWED)
        (self.folder / "link.cu").symlink_to("elsewhere/real.txt")
        self.assert_each_is_flawed(self.report(status=1), 3)
        self.assertEqual(list(self.folder.rglob("expanded")), [])

    def assert_each_is_flawed(self, report, count):
        self.assertEqual(list(statuses(report).values()), ["complete"] * count, report["files"])
        for path in statuses(report):
            own = [finding for finding in report["findings"] if finding["file"] == path]
            self.assertEqual(alarms({"findings": own}), FLAWED_FINDINGS)


if __name__ == "__main__":
    main()
