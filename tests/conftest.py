"""What every test shares: a home of its own, seeded examples, and in CI no skipping."""

import os

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("stories")
# Uncompiled kernels would slow the tests, and a compiler in the background would outlive them.
os.environ.setdefault("WINGMIRROR_WAIT_FOR_KERNELS", "1")

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def _own_home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WINGMIRROR_HOME", str(tmp_path_factory.mktemp("home")))
        patch.delenv("AGONES_SDK_HTTP_PORT", raising=False)
        # No test plays through the speakers.
        patch.setenv("ALSOFT_DRIVERS", "null")
        yield


@pytest.fixture(autouse=True, scope="session")
def _no_search_for_a_router():
    """Fail a test that would search its machine's network. Those of tests/hosts have their own."""

    def refuse(**_):
        pytest.fail("a router may be searched for only in the namespaces of tests/hosts")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("wingmirror.engine.transport.upnp.SsdpSearchListener", refuse)
        yield


def _forbid_skip(report):
    # No installing can mend that one.
    is_forbidden = "this machine does not allow" in str(report.longrepr)
    if report.skipped and os.environ.get("WINGMIRROR_NO_SKIPS") and not is_forbidden:
        report.outcome = "failed"
        report.longrepr = f"WINGMIRROR_NO_SKIPS is set, and this was skipped: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _forbid_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _forbid_skip((yield))
