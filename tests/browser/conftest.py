"""One Chromium for all the browser tests, and for each a project of its own behind a real server."""

import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import sync_playwright
from serving import Server

from browser.driving import Editor, launch
from iadet.images.samples import write_samples


@pytest.fixture(scope="package")
def chromium():
    with sync_playwright() as playwright, launch(playwright) as browser:
        yield browser


@pytest.fixture(scope="package")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    return folder, write_samples(folder, 10)


@pytest.fixture
def folder(samples, tmp_path):
    return shutil.copytree(samples[0], tmp_path / "fruit")


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def serve(folder, cleanup):
    """Starts the server, on the same port each time."""

    def start(classes="apple,lemon", learner="none", options=()):
        server = cleanup.enter_context(
            Server("annotate", folder, "--classes", classes, "--learner", learner, "--order", "file", *options)
        )
        cleanup.callback(server.process.kill)  # an orderly end is slower, and tests/core has it
        return server

    return start


@pytest.fixture
def open_editor(chromium):
    """Opens a tab. The test fails if any tab logs an error that it did not expect."""
    tabs = []
    with chromium.new_context(viewport={"width": 1280, "height": 720}) as context:
        context.set_default_timeout(30_000)

        def open_tab(server, fragment=""):
            tabs.append(Editor(context.new_page(), server))
            return tabs[-1].open(fragment)

        yield open_tab
    assert [error for tab in tabs for error in tab.unexpected_errors()] == []


@pytest.fixture
def editor(serve, open_editor):
    return open_editor(serve())
