import httpx
import pytest

from tests.mesh import Mesh

from .serving import desk, gateway_for, new_key
from .shop import Shop


@pytest.fixture(scope="package")
def keyed_mesh(tmp_path_factory):
    settings = {"supervisor": {"require_keys": True}, "gateway": {"hosts": ["mesh.example"]}}
    with Mesh(tmp_path_factory.mktemp("gateway"), **settings) as mesh:
        mesh.key = new_key(mesh)
        yield mesh


@pytest.fixture(scope="package")
def gateway(keyed_mesh):
    """It has a good key in its environment, which it must never use."""
    with gateway_for(keyed_mesh, CARDMESH_API_KEY=keyed_mesh.key) as running:
        yield running


@pytest.fixture
async def anonymous(gateway):
    async with httpx.AsyncClient(base_url=gateway.url, trust_env=False, timeout=90) as client:
        yield client


@pytest.fixture
def http(anonymous, keyed_mesh):
    anonymous.headers["authorization"] = f"Bearer {keyed_mesh.key}"
    return anonymous


@pytest.fixture
async def worker(keyed_mesh):
    worker = desk()
    async with keyed_mesh.team(worker):
        yield worker


@pytest.fixture
async def shop(keyed_mesh, request):
    """Its parameter is the skill's options and the team's settings."""
    options, settings = getattr(request, "param", ({}, {}))
    shop = Shop(**options)
    async with keyed_mesh.team(shop.worker, **settings):
        yield shop
