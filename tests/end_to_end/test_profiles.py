"""`check --profile`, on profiles that were recorded on a GPU."""

import re

from harness import ROOT, ScratchTest, main, needs

PROFILES = ROOT / "tests/data/profiles"
LIMITS = ROOT / "tests/cases/launch/limits.cu"
SLOW = ROOT / "benchmarks/probe/slow.cu"
REFUSED_LINES = [7, 14, 15, 20, 23]


def findings(report, rule):
    return sorted((each for each in report["findings"] if each["rule"] == rule), key=lambda each: each["line"])


def lines(report, rule):
    return [each["line"] for each in findings(report, rule)]


def measured(report):
    return [launch for launch in report["launches"] if launch["measured"]]


class WithoutSources(ScratchTest):
    def test_refusals_keep_their_lines(self):
        report = self.report("--profile", PROFILES / "limits.profile", status=1)
        self.assertEqual(lines(report, "launch-failed"), REFUSED_LINES)

    def test_library_kernels_are_reported_by_name(self):
        report = self.report("--profile", PROFILES / "torch.profile")
        self.assertEqual(len(report["kernels"]), 21)
        self.assertEqual(sum(launch["measured"]["count"] for launch in report["launches"]), 408)
        self.assertEqual({kernel["spill_store_bytes"] for kernel in report["kernels"]}, {None})
        self.assertTrue(any("splitKreduce_kernel" in kernel["name"] for kernel in report["kernels"]))

    def test_a_killed_program_is_partial_but_usable(self):
        report = self.report("--profile", PROFILES / "killed.profile")
        self.assertEqual(report["files"][0]["status"], "partial")
        self.assertEqual([launch["measured"]["count"] for launch in report["launches"]], [1000])

    def test_another_file_is_refused_by_name(self):
        self.write("notes.txt", "hello")
        self.assertIn("notes.txt", self.kernlint("check", "--profile", "notes.txt", status=2).stderr)


@needs("nvcc")
class WithSources(ScratchTest):
    def test_a_measured_time_gives_a_watchdog_finding_at_its_launch(self):
        report = self.report(SLOW, "--profile", PROFILES / "slow.profile", "--watchdog", "2")
        self.assertEqual(lines(report, "watchdog-risk"), [16])
        self.assertIn("2.47 s", findings(report, "watchdog-risk")[0]["message"])

    def test_a_site_is_shown_once_for_each_shape_that_it_ran_with(self):
        source = ROOT / "tests/rules/launch-failed.cu"
        report = self.report(source, "--profile", PROFILES / "launch-failed.profile", status=1)
        loop = [launch for launch in measured(report) if launch["line"] == 34]
        self.assertEqual({launch["grid"][0]: launch["measured"]["failed"] for launch in loop}, {4: 0, 2: 0, 1: 0, 0: 1})

    def test_without_lines_shapes_find_the_sites_or_are_called_ambiguous(self):
        for name in ("limits", "slow"):
            recorded = (PROFILES / f"{name}.profile").read_text().splitlines(keepends=True)
            self.write(f"{name}.profile", "".join(line for line in recorded if not line.startswith("source ")))
        report = self.report(LIMITS, "--profile", "limits.profile", status=1)
        self.assertEqual(lines(report, "launch-failed"), REFUSED_LINES)
        self.assertIn("ambiguous", " ".join(self.report(SLOW, "--profile", "slow.profile")["remarks"]))

    def test_a_copy_of_the_source_with_the_same_name_takes_no_launches(self):
        for folder in ("recorded", "copy"):
            self.write(f"{folder}/limits.cu", LIMITS.read_bytes())
        recorded = (PROFILES / "limits.profile").read_text()
        self.write("limits.profile", re.sub(r"file=\S*/limits.cu", f"file={self.folder}/recorded/limits.cu", recorded))
        report = self.report("recorded", "copy", "--profile", "limits.profile", status=1)
        self.assertEqual({each["file"] for each in findings(report, "launch-failed")}, {"recorded/limits.cu"})

    def test_profiles_add_up(self):
        again = self.write("again.profile", (PROFILES / "slow.profile").read_bytes())
        report = self.report(SLOW, "--profile", PROFILES / "slow.profile", "--profile", again, "--profile", again)
        self.assertEqual([launch["measured"]["count"] for launch in measured(report)], [2, 2])


if __name__ == "__main__":
    main()
