"""The recorder and the real probe, on a stand-in for the driver and CUPTI."""

import os
import resource
import shutil
import signal
import subprocess
import unittest

from harness import KERNLINT, ROOT, ScratchTest, main, needs

BUILD = KERNLINT.parents[1]
RECORDER = BUILD / "bin/kernlint-record"
PROGRAM = BUILD / "tests/probe/fake_program"
STAND_IN = {"KERNLINT_CUPTI": str(PROGRAM.parent / "libcuda.so.1"), "LD_LIBRARY_PATH": str(PROGRAM.parent)}
SOURCE = (ROOT / "tests/probe/fake_program.cpp").read_text().splitlines()


def line_of(site):
    return next(number for number, line in enumerate(SOURCE, 1) if line.endswith(f"// site: {site}"))


@unittest.skipUnless(PROGRAM.exists(), "the probe was not built: CUPTI's headers are missing")
class RecordTest(ScratchTest):
    def record(self, *command, options=(), status=0, recorder=(RECORDER,), **variables):
        return self.run_program(*recorder, "-o", "run.profile", *options, "--", *command, status=status,
                                env={**STAND_IN, **variables})

    def read(self, **options):
        report = self.report("--profile", "run.profile", status=None, **options)
        report["measured"] = {launch["line"]: launch["measured"] for launch in report["launches"]}
        report["reason"] = report["files"][0]["reason"]
        return report


class Launches(RecordTest):
    def test_each_site_has_its_own_line_count_and_time(self):
        self.assertEqual(self.record(PROGRAM, "plain").stdout, "done\n")
        report = self.read()
        self.assertEqual(report["files"][0]["status"], "complete")
        for site, seconds in (("first", 2e-6), ("second", 6e-6)):
            self.assertEqual(report["measured"][line_of(site)]["count"], 500)
            self.assertAlmostEqual(report["measured"][line_of(site)]["mean_seconds"], seconds, places=9)
        failed = [finding["line"] for finding in report["findings"] if finding["rule"] == "launch-failed"]
        self.assertEqual(failed, [line_of("refused")])

    def test_threads_graphs_and_children_are_all_counted(self):
        for scenario, site, count in (("threads", "threads", 100_000), ("graph", "captured", 20),
                                      ("forks", "first", 1000)):
            with self.subTest(scenario):
                self.assertNotIn("warning", self.record(PROGRAM, scenario).stderr)
                self.assertEqual(self.read()["measured"][line_of(site)]["count"], count)

    def test_a_cluster_is_part_of_the_shape(self):
        self.record(PROGRAM, "clusters")
        self.assertCountEqual([(launch["cluster"], launch["measured"]["count"]) for launch in self.read()["launches"]],
                              [([2, 1, 1], 1), ([4, 1, 1], 2), (None, 1)])

    def test_a_time_out_is_an_error_at_its_launch_alone(self):
        self.record(PROGRAM, "timeout")
        findings = [finding for finding in self.read()["findings"] if finding["rule"] == "launch-failed"]
        self.assertEqual([(each["line"], each["severity"]) for each in findings], [(line_of("timeout"), "error")])
        self.assertIn("cudaErrorLaunchTimeout", findings[0]["message"])

    def test_failed_allocations_and_the_peak_are_remarked(self):
        self.record(PROGRAM, "memory")
        self.assertRegex("\n".join(self.read()["remarks"]),
                         rf"(?s)(?=.*fake_program.cpp:{line_of('allocation')} failed.*2 GiB)(?=.*peaked at 3 MiB)")

    def test_profiles_of_one_binary_keep_their_lines_when_joined(self):
        program = shutil.copy(PROGRAM, self.folder / "program")
        joined = b""
        for scenario in ("plain", "graph"):
            self.record(program, scenario, recorder=(KERNLINT, "record"))
            joined += (self.folder / "run.profile").read_bytes()
        os.remove(program)
        self.write("run.profile", joined)
        self.assertLessEqual({line_of("first"), line_of("second"), line_of("captured")}, self.read()["measured"].keys())

    def test_resolving_keeps_what_a_later_probe_adds(self):
        self.record(PROGRAM, "plain")
        profile = self.folder / "run.profile"
        recorded = self.write("run.profile", profile.read_text() + "joules in=card id=1 total=7 ;\n").read_text()
        self.kernlint("record", "--resolve", profile)
        resolved = profile.read_text()
        self.assertRegex(resolved.removeprefix(recorded), r"\A(source .*\n)+\Z")
        self.kernlint("record", "--resolve", profile)
        self.assertEqual(profile.read_text(), resolved)
        self.assertIn("one finished profile", self.kernlint("record", "--resolve", profile, "other", status=2).stderr)

    def test_a_file_that_is_no_profile_is_not_written_over(self):
        script = self.write("run.profile", "echo hello\n")
        self.assertIn("not a profile", self.record("sh", script, status=2).stderr)
        self.assertEqual(script.read_text(), "echo hello\n")

    def test_recorders_that_run_together_share_the_profile(self):
        command = [RECORDER, "-o", "run.profile", "--", "sh", "-c", f"echo up; read go; {PROGRAM} plain"]
        ranks = [subprocess.Popen(command, cwd=self.folder, env={**os.environ, **STAND_IN}, text=True,
                                  stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
                 for _ in range(3)]
        self.assertEqual([rank.stdout.readline() for rank in ranks], ["up\n"] * 3)
        for rank in ranks:
            rank.communicate("go\n")
        self.assertEqual(self.read()["measured"][line_of("first")]["count"], 1500)
        self.record(PROGRAM, "plain")
        self.assertEqual(self.read()["measured"][line_of("first")]["count"], 500)


class NeverClean(RecordTest):
    def assert_said(self, done, words):
        self.assertIn(words, done.stderr)
        self.assertIn(words, self.read()["reason"])

    def test_a_kill_or_a_quick_exit_leaves_its_launches(self):
        for scenario, status in (("killed", -signal.SIGKILL), ("quits", 0)):
            with self.subTest(scenario):
                self.assert_said(self.record(PROGRAM, scenario, status=status), "cut short")
                self.assertEqual(self.read()["measured"][line_of("second")]["count"], 500)

    def test_what_went_wrong_is_said_and_the_program_runs_on(self):
        for words, variables in (("another profiler", {"FAKE_CUDA_FAILS": "cuptiSubscribe"}),
                                 ("dropped records", {"FAKE_CUDA_FAILS": "records"}),
                                 ("shut CUPTI down", {"FAKE_CUDA_FAILS": "finalized"}),
                                 ("KERNLINT_CUPTI", {"KERNLINT_CUPTI": "missing.so"})):
            with self.subTest(words):
                done = self.record(PROGRAM, "plain", **variables)
                self.assertEqual(done.stdout, "done\n")
                self.assert_said(done, words)

    def test_counters_without_permission_leave_the_rest(self):
        self.assert_said(self.record(PROGRAM, "plain", options=["--counters"]), "the counters were not read")
        self.assertEqual(self.read()["measured"][line_of("first")]["count"], 500)

    def test_no_cuda_and_no_gpu(self):
        self.assert_said(self.record("true"), "never used CUDA")
        self.assert_said(self.record("true", FAKE_CUDA_FAILS="cuInit"), "no GPU")

    def test_a_full_disk(self):
        done = self.record(PROGRAM, "full")
        self.assertEqual(done.stdout, "done\n")
        self.assertIn("cannot write the profile", done.stderr)
        self.assertIn("cut short", self.read()["reason"])
        done = subprocess.run([RECORDER, "-o", "run.profile", "--", "echo", "ran"], cwd=self.folder, text=True,
                              capture_output=True, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1, 1)))
        self.assertEqual((done.returncode, done.stdout), (2, ""))


class PassingThrough(RecordTest):
    def test_output_arguments_and_status(self):
        for recorder in ((RECORDER,), (KERNLINT, "record")):
            done = self.record("sh", "-c", 'echo "$@"; echo trouble >&2; exit 7', "sh", "--", "-o", "a b", status=7,
                               recorder=recorder)
            self.assertEqual(done.stdout, "-- -o a b\n")
            self.assertTrue(done.stderr.startswith("trouble\n"))

    def test_the_command_starts_with_the_signals_it_would_have_had(self):
        command = ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"]
        self.assertEqual(self.record(*command, recorder=(KERNLINT, "record")).stdout, self.run_program(*command).stdout)

    def test_signals_reach_the_command(self):
        script = "trap 'exit 9' TERM; echo up; while :; do sleep 0.05; done"
        for sent, status in ((signal.SIGTERM, 9), (signal.SIGUSR1, -signal.SIGUSR1), (signal.SIGKILL, -signal.SIGKILL)):
            with subprocess.Popen([RECORDER, "-o", self.folder / "run.profile", "--", "sh", "-c", script], text=True,
                                  stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as recorder:
                recorder.stdout.readline()
                recorder.send_signal(sent)
                recorder.communicate(timeout=60)  # ends when the command has closed its output too
                self.assertEqual(recorder.returncode, status)
        self.assertIn("cut short", self.read()["reason"])

    def test_wrong_usage_runs_nothing_and_loses_nothing(self):
        kept = self.write("run.profile", "earlier")
        self.assertIn("no-such-program", self.record("no-such-program", status=127).stderr)
        self.record(kept, status=126)
        self.record(status=2)
        self.record("true", options=["--count"], status=2)
        self.assertEqual(kept.read_text(), "earlier")
        for output in ("missing/run.profile", "."):
            self.assertEqual(self.run_program(RECORDER, "-o", output, "--", "echo", "ran", status=2).stdout, "")


class Binaries(RecordTest):
    def setUp(self):
        super().setUp()
        self.program = self.write("built/app", b"")
        shutil.copy(PROGRAM, self.program)

    def test_a_moved_binary_is_found_and_a_missing_one_is_named(self):
        self.record(self.program, "plain")
        moved = self.program.parent.rename(self.folder / "moved")
        self.assertIn(line_of("first"), self.read()["measured"])
        hidden = moved.rename(self.folder / ".elsewhere")
        self.assertIn("built/app' was not found", " ".join(self.read()["remarks"]))
        self.assertIn(line_of("first"), self.read(env={"KERNLINT_BINARY_PATH": str(hidden)})["measured"])

    def test_another_build_is_flagged_and_its_lines_are_not_used(self):
        self.record(self.program, "plain")
        shutil.copy(RECORDER, self.program)
        report = self.read()
        self.assertIn("another build", report["reason"])
        self.assertNotIn(line_of("first"), report["measured"])

    def test_stored_lines_outlive_the_binary(self):
        self.record(self.program, "plain", recorder=(KERNLINT, "record"))
        self.program.unlink()
        self.assertIn(line_of("first"), self.read()["measured"])

    @needs("strip")
    def test_a_binary_without_debug_information_is_remarked(self):
        self.run_program("strip", self.program)
        self.record(self.program, "plain")
        self.assertIn("no host debug information", " ".join(self.read()["remarks"]))


if __name__ == "__main__":
    main()
