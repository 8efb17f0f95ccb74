"""The built package, away from the checkout. Its dependencies are those that are installed."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import httpx
from serving import Server

from iadet.server.app import MEDIA_TYPES

ROOT = Path(__file__).parents[2]


def test_the_wheel_serves_its_whole_page_whatever_the_system_calls_a_script(photos, tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site := tmp_path / "site")
        assert {"iadet/py.typed", "iadet/evaluation/report.html"} <= set(wheel.namelist())
    # As the registry of some Windows machines does.
    spoiling = f"import mimetypes\nfor suffix in {list(MEDIA_TYPES)}: mimetypes.add_type('text/plain', suffix)"
    (site / "sitecustomize.py").write_text(spoiling)
    (site / "iadet/server/static/only-here.js").touch()

    static = ROOT / "src/iadet/server/static"
    names = [path.relative_to(static) for path in static.rglob("*.*")] + [Path("only-here.js")]
    with (
        Server("annotate", photos, "--learner", "none", env=os.environ | {"PYTHONPATH": str(site)}) as server,
        httpx.Client(base_url=server.origin, trust_env=False, timeout=60) as browser,
    ):
        assert server.next()
        for name in names:
            reply = browser.get(name.as_posix()).raise_for_status()
            assert reply.headers["content-type"].startswith(MEDIA_TYPES[name.suffix]), name
