"""The routes of Mem0's self-hosted server, over the real mem0ai library and pgvector.

The server itself is in no package. `test_mem0_server.py` holds this stand-in to a recording of it,
so its oddities are on purpose.
"""

import socket
import threading
import time
from contextlib import contextmanager
from typing import Annotated, Any

import pytest
import uvicorn
from fastapi import Depends, FastAPI, Header, HTTPException, Query, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel

KEY = "dummy-admin-key-0000"
GENERATED_KEY = "dummy-generated-key-0000"
"""Stands for a key that the server has made, and so keeps only as a bcrypt hash."""


@contextmanager
def mem0_library(postgres_url, folder, embedder):
    with pytest.MonkeyPatch.context() as environment:
        environment.setenv("MEM0_TELEMETRY", "false")
        environment.setenv("MEM0_DIR", str(folder))
        from mem0 import Memory

        # With `infer: false` and our embedder, these clients are made and never called.
        unused = {"provider": "openai", "config": {"api_key": "unused"}}
        store = {"connection_string": postgres_url, "embedding_model_dims": embedder.dimensions}
        memory = Memory.from_config(
            {
                "vector_store": {"provider": "pgvector", "config": store},
                "llm": unused,
                "embedder": unused,
                "history_db_path": ":memory:",
            }
        )
    memory.embedding_model = embedder
    memory.vector_store.create_col()
    try:
        yield memory
    finally:
        memory.vector_store.connection_pool.close()


@contextmanager
def serving(app, requests=None):
    """The URL at which a thread serves `app`. Each method and path is added to `requests`."""

    async def noting(scope, receive, send):
        if requests is not None:
            requests.append((scope["method"], scope["path"]))
        await app(scope, receive, send)

    config = uvicorn.Config(noting, log_config=None, access_log=False, lifespan="off", ws="none")
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


class Scope(BaseModel):
    user_id: str | None = None
    agent_id: str | None = None
    run_id: str | None = None


class Addition(Scope):
    messages: list[dict[str, str]]
    metadata: dict[str, Any] | None = None
    infer: bool | None = None
    expiration_date: str | None = None


class Update(BaseModel):
    text: str | None = None
    metadata: dict[str, Any] | None = None


class Search(Scope):
    query: str
    filters: dict[str, Any] | None = None
    top_k: int | None = None
    threshold: float | None = None
    explain: bool | None = None


class UpstreamError(Exception):
    pass


def mem0_app(memory, *, bcrypt_seconds=0.3):
    app = FastAPI(dependencies=[Depends(_authenticate)], redirect_slashes=False)
    app.state.bcrypt_seconds = bcrypt_seconds

    @app.exception_handler(UpstreamError)
    def upstream_error(request, error):
        body = {"detail": "Upstream provider error.", "code": "unknown", "request_id": "0"}
        return JSONResponse(body, 502)

    @app.post("/memories")
    def add(body: Addition):
        if not _ids(body):
            raise HTTPException(
                400, "At least one identifier (user_id, agent_id, run_id) is required."
            )
        with _library_errors(value_error=400):
            return JSONResponse(memory.add(**body.model_dump(exclude_none=True)))

    @app.get("/memories")
    def list_memories(
        scope: Annotated[Scope, Depends()],
        top_k: Annotated[int, Query(ge=0, le=1000)] = 20,
        show_expired: bool = False,
    ):
        with _library_errors():
            if ids := _ids(scope):
                found = memory.get_all(filters=ids, top_k=top_k, show_expired=show_expired)
                return JSONResponse(found)
            [rows] = memory.vector_store.list(top_k=top_k)
            return {"results": [_unscoped(row) for row in rows]}

    @app.get("/memories/{memory_id}")
    def get(memory_id: str):
        with _library_errors():
            return memory.get(memory_id)

    @app.get("/memories/{memory_id}/history")
    def history(memory_id: str):
        with _library_errors():
            return memory.history(memory_id)

    @app.put("/memories/{memory_id}")
    def update(memory_id: str, body: Update):
        with _library_errors(value_error=404):
            return memory.update(memory_id, body.text, metadata=body.metadata)

    @app.delete("/memories/{memory_id}")
    def delete(memory_id: str):
        with _library_errors(value_error=404):
            memory.delete(memory_id)
        return {"message": "Memory deleted successfully"}

    @app.delete("/memories")
    def delete_all(scope: Annotated[Scope, Depends()]):
        if not (ids := _ids(scope)):
            raise HTTPException(400, "At least one identifier is required.")
        with _library_errors():
            memory.delete_all(**ids)
        return {"message": "All relevant memories deleted"}

    @app.post("/search")
    def search(body: Search):
        options = body.model_dump(include={"top_k", "threshold", "explain"}, exclude_none=True)
        with _library_errors(value_error=400):
            filters = (body.filters or {}) | _ids(body)
            return JSONResponse(memory.search(body.query, filters=filters, **options))

    @app.post("/reset")
    def reset():
        memory.reset()
        return {"message": "All memories reset"}

    return app


async def _authenticate(
    request: Request,
    x_api_key: Annotated[str | None, Header()] = None,
    authorization: Annotated[str, Header()] = "",
):
    if authorization.startswith("Bearer "):
        raise HTTPException(401, "Invalid or expired token.")
    if x_api_key is None:
        raise HTTPException(
            401, "Authentication required. Provide a Bearer token or X-API-Key header."
        )
    if x_api_key == GENERATED_KEY:
        # This holds up all other requests too, as the hash does on a server with one core.
        time.sleep(request.app.state.bcrypt_seconds)
    elif x_api_key != KEY:
        raise HTTPException(401, "Invalid API key.")


@contextmanager
def _library_errors(*, value_error=None):
    try:
        yield
    except Exception as error:
        if value_error and isinstance(error, ValueError):
            raise HTTPException(value_error, str(error)) from error
        raise UpstreamError from error


def _ids(scope):
    return {name: value for name in Scope.model_fields if (value := getattr(scope, name))}


def _unscoped(row):
    payload = dict(row.payload)
    promoted = [*Scope.model_fields, "hash", "expiration_date", "created_at", "updated_at"]
    fields = {name: payload.pop(name, None) for name in promoted}
    return {"id": row.id, "memory": payload.pop("data"), **fields, "metadata": payload}
