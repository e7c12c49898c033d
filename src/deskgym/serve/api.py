"""The routes of `deskgym serve`."""

import secrets
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager
from importlib.metadata import version
from typing import Annotated, Any

from anyio import to_thread
from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from gymnasium.error import ResetNeeded
from starlette.exceptions import HTTPException

from deskgym.core.errors import DeskgymError, HarnessError, UsageError
from deskgym.core.grade import Grade
from deskgym.env.environment import Environment
from deskgym.serve import lending, redaction, wire
from deskgym.serve.listening import answer, problem
from deskgym.serve.offer import Offer
from deskgym.serve.seats import MAX_BOXES, Forbidden, NoSuchEnvironment, NotFound, OverLimit, Seat, ServerFull

MAX_SNAPSHOTS = 256
_RETRY_SECONDS = 1
_PROBLEMS = {
    400: "The body is not JSON.",
    401: "The token is missing or wrong.",
    403: "A grader's token only reads grades.",
    404: "There is no such task, environment or snapshot. A lease may have ended.",
    409: "The environment is busy or needs a reset, or that takes more than the server has.",
    411: "The request does not state its length.",
    413: "The request is too large.",
    422: "A value is wrong.",
    429: "The server is full. `Retry-After` says when to ask again.",
    502: "The harness failed. The episode has no score, and the environment needs a reset.",
}


class Reader:
    """The sender of a request that a grader may send too. A grader has no `owner`."""

    def __init__(self, request: Request) -> None:
        self.offer: Offer = request.app.state.offer
        self.owner: int | None = request.scope["owner"]
        self.seats = self.offer.seats

    @contextmanager
    def using(self, name: str) -> Iterator[tuple[Seat, Environment]]:
        with self.seats.holding(self.owner, name) as seat:
            if not seat.environment:
                raise NoSuchEnvironment
            yield seat, seat.environment


class Client(Reader):
    """The sender of a request that leases or steps environments."""

    owner: int

    def __init__(self, request: Request) -> None:
        if request.scope["owner"] is None:
            raise Forbidden
        super().__init__(request)

    def leases(self, seats: list[Seat]) -> dict[str, Any]:
        return {"environments": [seat.id for seat in seats], "lease_seconds": self.seats.seconds}


Sender = Annotated[Client, Depends()]
AnySender = Annotated[Reader, Depends()]
routes = APIRouter(
    prefix="/v1",
    dependencies=[Depends(HTTPBearer(auto_error=False))],  # For the description. The listener checks tokens.
    responses={status: {"model": wire.Problem, "description": text} for status, text in _PROBLEMS.items()},
)


@routes.get("/server")
def server(client: AnySender) -> wire.Server:
    """What the server is, and how busy."""
    offer = client.offer
    return wire.Server(
        version=version("deskgym"),
        image=offer.image,
        packages=offer.provider.packages(),
        capabilities=sorted(offer.provider.capabilities),
        desktops=offer.seats.capacity,
        taken=offer.seats.taken,
        warm=offer.pool.ready,
        lease_seconds=offer.seats.seconds,
    )


@routes.get("/tasks")
def tasks(client: AnySender) -> list[wire.ListedTask]:
    """The tasks that it was started with."""
    return [
        wire.ListedTask(id=it.id, domain=it.domain, version=it.version, max_steps=it.max_steps, tags=sorted(it.tags))
        for it in client.offer.tasks.values()
    ]


@routes.post("/pool", status_code=204)
def prepare(body: wire.Prepare, client: Sender) -> None:
    """Have desktops set up for episodes to come, as far as the pool has room."""
    client.offer.environment(body.task, body.options).prepare(*body.seeds)


@routes.post("/environments", status_code=201, response_model=wire.Leases)
def open_environments(body: wire.Open, client: Sender) -> Response:
    """Lease places for desktops. Each request to an environment renews its lease."""
    model = client.offer.environment(body.task, body.options)
    for seat in (seats := client.seats.take(client.owner, body.count)):
        seat.environment = model._twin()
    return answer(client.leases(seats), 201)


@routes.post("/environments/{environment}/reset", response_model=wire.Begun)
def reset(environment: str, body: wire.Reset, client: Sender) -> Response:
    """Start an episode on a new desktop. `info.desktop` is the provider's name for that."""
    with client.using(environment) as (_, held):
        observation, info = held.reset(seed=body.seed)
        info = redaction.info(info, held.scenario) | {"desktop": held._name}
    return answer({"observation": wire.encoded(observation), "info": info})


@routes.post("/environments/{environment}/step", response_model=wire.Stepped)
def step(environment: str, body: wire.Step, client: Sender) -> Response:
    """Play one turn. A malformed action is told in the observation's `error`. Never send a turn twice."""
    with client.using(environment) as (_, held):
        try:
            observation, reward, terminated, truncated, info = held.step(body.action)
        except HarnessError:
            held.close()
            raise
        info = redaction.info(info, held.scenario)
    ended = {"terminated": terminated, "truncated": truncated}
    return answer({"observation": wire.encoded(observation), "reward": reward, **ended, "info": info})


@routes.post("/environments/{environment}/grade")
def grade(environment: str, client: AnySender) -> Grade:
    """The scores. A grader's token also gets names, reasons and values. In mid-episode, it may change the desktop."""
    with client.using(environment) as (_, held):
        whole = held.grade()
        return whole if client.owner is None else redaction.grade(whole, held.scenario)


@routes.post("/environments/{environment}/snapshots", status_code=201)
def snapshot(environment: str, client: Sender) -> wire.Taken:
    """Keep this moment for as long as the environment lasts."""
    with client.using(environment) as (seat, held):
        if len(seat.snapshots) >= MAX_SNAPSHOTS:
            raise OverLimit(f"An environment keeps at most {MAX_SNAPSHOTS} snapshots: delete one.")
        seat.snapshots[name := secrets.token_hex(8)] = taken = held.snapshot()
    return wire.Taken(id=name, task=taken.task, seed=taken.seed, steps=taken.steps, method=taken.method)


@routes.delete("/environments/{environment}/snapshots/{snapshot}", status_code=204)
def delete_snapshot(environment: str, snapshot: str, client: Sender) -> None:
    """Free a snapshot."""
    if not (taken := client.seats.renewed(client.owner, environment).snapshots.pop(snapshot, None)):
        raise NotFound("There is no such snapshot.")
    taken.close()


@routes.post("/environments/{environment}/restore", response_model=wire.Begun)
def restore(environment: str, body: wire.Restore, client: Sender) -> Response:
    """Go on from a snapshot of this environment, or of a like one."""
    if not (taken := client.seats.renewed(client.owner, body.environment).snapshots.get(body.snapshot)):
        raise NotFound("There is no such snapshot.")
    with client.using(environment) as (_, held):
        observation, info = held.restore(taken, tolerance=body.tolerance)
        info = redaction.info(info, held.scenario)
    return answer({"observation": wire.encoded(observation), "info": info})


@routes.post("/environments/{environment}/forks", status_code=201, response_model=wire.Forked)
def fork(environment: str, body: wire.Fork, client: Sender) -> Response:
    """New environments that go on from this moment."""
    with client.using(environment) as (_, held), ExitStack() as undo, ExitStack() as holding:
        held._require_episode()
        if body.count >= (most := client.seats.capacity):
            raise OverLimit(f"The server has {most} desktops in all, and never room for one and {body.count} forks.")
        for seat in (seats := client.seats.take(client.owner, body.count)):
            undo.callback(client.seats.release, seat)
            holding.enter_context(client.seats.holding(client.owner, seat.id))
        for seat, twin in zip(seats, held.fork(body.count, tolerance=body.tolerance), strict=True):
            seat.environment = twin
        undo.pop_all()
        return answer(client.leases(seats) | {"observation": wire.encoded(held.observation)}, 201)


@routes.post("/environments/{environment}/renew", status_code=204)
async def renew(environment: str, client: Sender) -> None:
    """Keep the lease, and do nothing else."""
    client.seats.renewed(client.owner, environment)


@routes.delete("/environments/{environment}", status_code=204)
def close(environment: str, client: Sender) -> None:
    """Destroy the desktop and the snapshots, and give up the place."""
    if not (seat := client.seats.renewed(client.owner, environment)).environment:
        raise NoSuchEnvironment
    client.seats.release(seat)


async def _fault(_: object, error: Exception) -> Response:
    name = type(error).__name__
    if isinstance(error, RequestValidationError):
        faults = (f"{'.'.join(map(str, it['loc'][1:]))[:100] or 'body'}: {it['msg']}" for it in error.errors()[:3])
        return problem(422, UsageError.__name__, f"Bad request: {'; '.join(faults)}.")
    if isinstance(error, HTTPException):
        return problem(error.status_code, UsageError.__name__, error.detail, **(error.headers or {}))
    if isinstance(error, ServerFull):
        return problem(error.status, name, str(error), Retry_After=str(_RETRY_SECONDS))
    if isinstance(error, HarnessError):
        return problem(502, name, redaction.message(error), error.phase)
    return problem(422 if isinstance(error, UsageError) else getattr(error, "status", 409), name, str(error))


def application(offer: Offer) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        to_thread.current_default_thread_limiter().total_tokens = 100 + (2 + MAX_BOXES) * offer.seats.capacity
        yield

    app = FastAPI(
        title="deskgym",
        version=version("deskgym"),
        description="Episodes on real desktops. `/v1/desktops` is a WebSocket, for `deskgym run --provider URL`.",
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.offer = offer
    app.include_router(routes)
    app.add_api_websocket_route("/v1/desktops", lending.lend)
    for kind in (DeskgymError, ResetNeeded, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _fault)
    return app
