"""Makes each lit test a pytest item, seeds property tests, and lets CI forbid skips."""

import gc
import os
import re
import shutil
import subprocess
import sysconfig
import tempfile

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

gc.set_threshold(200_000, 50, 1000)  # IR is many small objects, which are slow to collect.

pytest.register_assert_rewrite("support")


def pytest_configure(config):
    """Give the run one kernel cache of its own, which its workers and subprocesses inherit."""
    if not hasattr(config, "workerinput"):
        folder = tempfile.TemporaryDirectory(prefix="tilehist-tests-")
        config.add_cleanup(folder.cleanup)
        os.environ["TILEHIST_CACHE_DIR"] = folder.name


def pytest_collect_file(parent, file_path):
    if file_path.suffix in (".mlir", ".s") and "data" not in file_path.parent.parts[-2:]:
        return LitFile.from_parent(parent, path=file_path)
    return None


class LitFile(pytest.File):
    def collect(self):
        yield LitTest.from_parent(self, name="lit")


class LitTest(pytest.Item):
    def runtest(self):
        from support.lit_in_process import first_failure, pipelines_of

        if (pipelines := pipelines_of(self.path)) is None:
            self._start_lit()
        elif (failure := first_failure(pipelines)) is not None:
            pytest.fail(failure, pytrace=False)

    def _start_lit(self):
        lit = shutil.which("lit", path=sysconfig.get_path("scripts"))
        done = subprocess.run([lit, "-v", self.path], capture_output=True, text=True)
        if "UNSUPPORTED: " in done.stdout:
            needs = ", ".join(re.findall(r"REQUIRES: (.*)", self.path.read_text()))
            pytest.skip(f"not installed: {needs}")
        if done.returncode:
            pytest.fail(done.stdout + done.stderr, pytrace=False)

    def reportinfo(self):
        return self.path, 0, self.path.name


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("TILEHIST_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"skipped, though every tool should be installed: {report.longrepr}"
    return report
