"""Starting and ending the server, with its folder scan and its worker."""

import os
import secrets
import signal
import socket
import sys
import threading
import webbrowser
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module

from iadet import learners
from iadet.layout import only_server
from iadet.learners.protocol import LearnerSettings
from iadet.project import Project
from iadet.project.folder import ScanSummary
from iadet.project.opening import require_writable
from iadet.server.address import LOOPBACK, Address, PortError
from iadet.store.backups import taking_regularly
from iadet.worker.supervisor import supervised


def serve(
    project: Project,
    *,
    classes: Iterable[str] = (),
    port: int | None = None,
    host: str = LOOPBACK,
    url: str | None = None,
    team: bool | None = None,
    browser: bool = True,
    learner: LearnerSettings | None = None,
) -> None:
    """Run the editor until Ctrl-C. `port` defaults to the project's own; 0 takes any free one.

    `host` is where to listen, and `url` the address of a proxy in front. With `team`, which either of them implies,
    the page asks each person for a name.
    """
    learner, address = learner or LearnerSettings(), Address(host, url)
    learners.check(learner)
    require_writable(project.layout.root)
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        stack.enter_context(only_server(project.layout, lambda: f", on port {project.store.settings.get('last_port')}"))
        listener = stack.enter_context(_listen(project, address, port))
        port = listener.getsockname()[1]
        project.store.settings.set("last_port", port)
        _add_classes_once(project, list(classes))
        project.remember_learner(learner)
        stack.enter_context(_terminate_as_interrupt())
        stack.enter_context(taking_regularly(project.layout, project.store.db))
        # The worker's slow start and the scan overlap with loading the web framework.
        stack.enter_context(supervised(project.layout, learner, _print_failure))
        stack.enter_context(project.folder.watching(_print_remarks))
        import uvicorn

        from iadet.server.app import make_app

        token = _token(project)
        app = make_app(project, token, address, ask_name=address.is_shared if team is None else team)
        config = uvicorn.Config(app, log_level="warning", lifespan="off", ws="none", timeout_graceful_shutdown=2)
        own = f"{address.own(port)}/?token={token}"
        lines = [f"Labelling {project.layout.images}", own]
        if address.is_shared:
            lines.append(f"For the team: {address.for_others(port)}/?token={token}")
        if address.is_shared and not address.for_others(port).startswith("https:"):
            lines.append("Nothing is encrypted: on a network that you do not trust, use an SSH tunnel or TLS.")
        print(*lines, "Press Ctrl-C to stop.", sep="\n", flush=True)
        # The first click in an image would otherwise wait for SciPy.
        threading.Thread(target=import_module, args=("iadet.learners.likeness",), daemon=True).start()
        if browser:
            threading.Thread(target=webbrowser.open, args=(own,), daemon=True).start()
        uvicorn.Server(config).run([listener])


def _add_classes_once(project: Project, names: list[str]) -> None:
    """People resume with the same command, which must not bring back a class that they renamed or deleted."""
    given = project.store.settings.get("given_classes", [])
    new = [name for name in names if name not in given]
    with project.store.db.transaction():
        project.add_classes(*new)
        project.store.settings.set("given_classes", given + new)


def _print_failure(cause: str) -> None:
    print(f"Labelling goes on without the model: {cause}", file=sys.stderr, flush=True)


def _print_remarks(summary: ScanSummary) -> None:
    for line in summary.remarks():
        print(line, flush=True)


def _listen(project: Project, address: Address, port: int | None) -> socket.socket:
    if port is not None:
        return address.listen(port)
    try:
        listener = address.listen(project.store.settings.get("port", 0))
    except PortError as error:
        print(f"The project's usual {str(error).partition(';')[0]}; taking another.")
        listener = address.listen(0)
    project.store.settings.set("port", listener.getsockname()[1])
    return listener


def _token(project: Project) -> str:
    path = project.layout.token
    token = path.read_text("ascii", "replace").strip() if path.exists() else ""
    if not (token and token.isascii() and token.isprintable()):
        token = secrets.token_urlsafe(24)
        with open(path, "w", encoding="ascii", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(token)
    return token


@contextmanager
def _terminate_as_interrupt() -> Iterator[None]:
    """uvicorn raises the signal that stopped it again; SIGTERM would then skip the clean-up."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
