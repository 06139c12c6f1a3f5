"""The probe on a real GPU. Its speed is the benchmark's business, and is not judged here."""

import shutil
import subprocess
import sys
import unittest

from harness import KERNLINT, ROOT, ScratchTest, main, needs


def has_gpu():
    return shutil.which("nvidia-smi") and b"GPU" in subprocess.run(["nvidia-smi", "-L"], capture_output=True).stdout


@needs("nvcc")
@unittest.skipUnless(has_gpu(), "there is no GPU")
class OnAGpu(ScratchTest):
    def test_programs_keep_their_behaviour_and_every_launch_is_counted(self):
        self.run_program(sys.executable, ROOT / "benchmarks/probe/record.py", KERNLINT.with_name("kernlint-record"),
                         self.folder, "--parts", "scenarios", "counts")
        report = self.report("--profile", "graph.profile", status=None)
        self.assertEqual([launch["measured"]["count"] for launch in report["launches"]], [100] * 3)


if __name__ == "__main__":
    main()
