"""The web application: routes, the page, and how faults are answered."""

import mimetypes
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import ASGIApp

from iadet.errors import IadetError, InputError, NotFoundError, StaleRevisionError
from iadet.project import Project
from iadet.server.address import Address
from iadet.server.guard import Guard
from iadet.server.routes import annotating, assisting, browsing, editing, exporting, finishing, ordering, team

MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
STATUS = {NotFoundError: 404, StaleRevisionError: 409, InputError: 422, IadetError: 503}


def make_app(project: Project, token: str, address: Address, *, ask_name: bool) -> ASGIApp:
    # Windows takes media types from its registry, where scripts may be plain text.
    for suffix, media_type in MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app = FastAPI(title="IAdet", openapi_url="/api/openapi.json", docs_url=None, redoc_url=None)
    app.state.project, app.state.ask_name = project, ask_name
    for routes in (annotating, assisting, browsing, editing, exporting, finishing, ordering, team):
        app.include_router(routes.router, prefix="/api")
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))

    @app.exception_handler(IadetError)
    async def explain(_: Request, error: IadetError) -> JSONResponse:
        status = next(status for kind, status in STATUS.items() if isinstance(error, kind))
        return JSONResponse({"detail": str(error)}, status)

    @app.exception_handler(OSError)
    async def explain_system(_: Request, error: OSError) -> JSONResponse:
        return JSONResponse({"detail": f"{error}; check that the disk is connected and has room"}, 503)

    @app.exception_handler(RequestValidationError)
    async def explain_malformed(_: Request, error: RequestValidationError) -> JSONResponse:
        # The default answer repeats the input, which fails on NaN.
        first = error.errors()[0]
        return JSONResponse({"detail": f"{'.'.join(map(str, first['loc']))}: {first['msg']}"}, 422)

    return Guard(app, token, address, cookie=f"iadet-{project.store.settings.get('id')}")
