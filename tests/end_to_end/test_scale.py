"""The cache, shards, shared compiler caches and interruption."""

import os
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

from harness import KERNLINT, ScratchTest, main, needs
from programs import CLEAN, FLAWED, FLAWED_FINDINGS, alarms

CARD = ("--device", "h100")


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(0.05)


class Cache(ScratchTest):
    def setUp(self):
        super().setUp()
        self.write("src/size.h", "#ifndef SIZE\n#define SIZE 64\n#endif\n")
        self.write("src/a.cu", '#include "size.h"\n' + FLAWED.replace("[64]", "[SIZE]"))
        self.launcher = self.write("launcher", f'#!/bin/sh\necho >>"{self.folder}/compiles"\nexec "$@"\n')
        self.launcher.chmod(0o755)

    def check(self, **options):
        """The stack bytes of a.cu's kernel, and the number of compiles that it took."""
        log = self.write("compiles", "")
        report = self.report("src", *CARD, "--cache-dir", "cache", "--launcher", self.launcher, status=1, **options)
        return report["kernels"][0]["stack_bytes"], len(log.read_text())

    def test_only_what_changed_is_compiled_again(self):
        self.write("src/b.cu", CLEAN)
        stack, for_both = self.check()
        self.assertEqual((stack, for_both > 0), (256, True))
        self.assertEqual(self.check(), (256, 0))
        self.write("src/size.h", "#ifndef SIZE\n#define SIZE 65\n#endif\n")
        self.assertEqual(self.check(), (264, for_both // 2))
        self.assertEqual(self.check(env={"NVCC_APPEND_FLAGS": "-DSIZE=128"}), (512, for_both))

    def test_concurrent_runs_and_damaged_entries(self):
        with ThreadPoolExecutor(2) as pool:
            self.assertEqual([stack for stack, _ in pool.map(lambda _: self.check(), range(2))], [256, 256])
        for entry in (self.folder / "cache").rglob("*"):
            if entry.is_file():
                os.truncate(entry, entry.stat().st_size // 2)
        self.assertEqual(self.check()[0], 256)

    def test_a_cache_that_cannot_be_written_costs_only_a_message(self):
        done = self.kernlint("check", "src", "--cache-dir", "launcher/cache", status=1)
        self.assertIn("[local-memory]", done.stdout)
        self.assertIn("not cached", done.stderr)

    def test_a_compiler_past_its_deadline_fails_the_file(self):
        self.launcher.write_text("#!/bin/sh\nsleep 100\n")
        report = self.report("src", "--no-cache", "--launcher", self.launcher, "--timeout", "1", status=2)
        self.assertIn("timed out", report["files"][0]["reason"])

    def test_ctrl_c_leaves_no_child_and_no_temporary_file(self):
        pid_file = self.write("pid", "")
        self.launcher.write_text(f'#!/bin/sh\nsleep 100 &\necho $! >"{pid_file}"\nwait\n')
        temporary = self.folder / "tmp"
        temporary.mkdir()
        command = [KERNLINT, "check", "src", "--no-cache", "--launcher", self.launcher]
        with subprocess.Popen(
            command,
            cwd=self.folder,
            env={**os.environ, "TMPDIR": str(temporary)},
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as run:
            wait_until(pid_file.read_text)
            self.assertNotEqual(list(temporary.iterdir()), [])
            run.send_signal(signal.SIGINT)
        self.assertEqual(run.returncode, -signal.SIGINT)
        self.assertEqual(list(temporary.iterdir()), [])
        wait_until(lambda: not is_running(pid_file.read_text().strip()))


def is_running(pid):
    try:
        with open(f"/proc/{pid}/stat") as state:
            return state.read().split()[2] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class Shards(ScratchTest):
    def test_merged_shards_equal_one_run(self):
        self.write("shared.cuh", "static " + FLAWED.replace("void run", "static void run"))
        for name in "ab":
            self.write(f"{name}.cu", f'#include "shared.cuh"\nvoid {name}(int* data) {{ run(data); }}\n')
        self.write("c.cu", CLEAN)
        for index in (1, 2):
            self.kernlint("check", *CARD, "--shard", f"{index}/2", "--format", "json", "-o", f"{index}.json", status=1)
        for form in ("json", "text", "sarif"):
            whole = self.kernlint("check", *CARD, "--format", form, status=1).stdout
            self.assertEqual(self.kernlint("merge", "2.json", "1.json", "--format", form, status=1).stdout, whole)

        self.assertIn("shard 2/2 is missing", self.kernlint("merge", "1.json", status=2).stderr)
        self.assertIn("both shard 1", self.kernlint("merge", "1.json", "1.json", status=2).stderr)
        self.kernlint("check", "--device", "h200", "--shard", "2/2", "--format", "json", "-o", "2.json", status=1)
        self.assertIn("different runs", self.kernlint("merge", "1.json", "2.json", status=2).stderr)


class SharedCompilerCache(ScratchTest):
    def setUp(self):
        super().setUp()
        with socket.socket() as unused:
            unused.bind(("127.0.0.1", 0))
            self.port = unused.getsockname()[1]
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        server = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL)
        self.addCleanup(server.wait)
        self.addCleanup(server.terminate)
        wait_until(lambda: self.redis("ping", status=None).strip() == "PONG")

    def redis(self, *words, status=0):
        return self.run_program("redis-cli", "-h", "127.0.0.1", "-p", self.port, *words, status=status).stdout

    def check_in(self, checkout, launcher, environment):
        self.write(f"{checkout}/include/keys.h", "#define MASK 63\n")
        self.write(f"{checkout}/a.cu", FLAWED.replace("& 63", "& MASK"))
        flags = ("--", "-include", "keys.h", "-Iinclude")
        options = {"cwd": self.folder / checkout, "env": environment, "status": 1}
        report = self.report("a.cu", *CARD, "--no-cache", "--launcher", launcher, *flags, **options)
        self.assertEqual(alarms(report), FLAWED_FINDINGS)
        self.assertEqual({finding["file"] for finding in report["findings"]}, {"a.cu"})

    @needs("redis-server", "ccache")
    def test_ccache_shares_a_compile_between_checkouts(self):
        for checkout in ("first", "second"):
            environment = {
                "CCACHE_DIR": str(self.folder / f"ccache-{checkout}"),
                "CCACHE_REMOTE_STORAGE": f"redis://127.0.0.1:{self.port}",
            }
            self.check_in(checkout, "ccache", environment)
        lines = self.run_program("ccache", "--print-stats", env=environment).stdout.splitlines()
        counts = dict(line.split("\t") for line in lines)
        self.assertEqual(counts["cache_miss"], "0")
        self.assertNotEqual(counts["remote_storage_hit"], "0")

    @needs("redis-server", "sccache")
    def test_sccache_shares_a_compile_between_checkouts(self):
        environment = {
            "SCCACHE_REDIS_ENDPOINT": f"redis://127.0.0.1:{self.port}",
            "SCCACHE_SERVER_UDS": str(self.folder / "sccache.socket"),
            "SCCACHE_IDLE_TIMEOUT": "120",
        }
        for checkout in ("first", "second"):
            self.run_program("sccache", "--start-server", env=environment)
            try:
                self.check_in(checkout, "sccache", environment)
            finally:
                statistics = self.run_program("sccache", "--stop-server", env=environment).stdout
        self.assertRegex(statistics, r"Cache hits +[1-9]")
        self.assertRegex(statistics, r"Cache misses +0")


if __name__ == "__main__":
    main()
