import pytest

from .test_api import BYTES, refusal


async def test_the_gateway_lends_no_key_of_its_own(anonymous):
    for path in ("/v1/teams", "/v1/runs/any/events", f"/v1/files/{'0' * 64}"):
        response = await anonymous.get(path)
        assert refusal(response) == (401, "UNAUTHENTICATED")
        assert response.headers["www-authenticate"] == "Bearer"
    upload = await anonymous.post("/v1/files", content=b"x" * 2**23, headers=BYTES)
    assert refusal(upload) == (401, "UNAUTHENTICATED")


async def test_a_header_that_grpc_cannot_carry_is_refused(http):
    response = await http.get("/v1/teams", headers={"x-request-id": "订单".encode()})
    assert refusal(response) == (400, "INVALID_REQUEST")


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:1", 200),
        ("[::1]", 200),
        ("Mesh.Example", 200),
        ("other.example", 421),
        ("localhost.other.example:7480", 421),
    ],
)
async def test_only_known_host_names_are_answered_but_probes_always_are(http, host, status):
    assert (await http.get("/v1/runs", headers={"host": host})).status_code == status
    assert (await http.get("/healthz", headers={"host": host})).status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "https://other.example"},
        {"origin": "http://127.0.0.1:3000"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
    ],
)
async def test_another_sites_page_is_refused(http, headers):
    response = await http.post("/v1/runs/any/cancel", json={}, headers=headers)
    assert refusal(response) == (403, "FOREIGN_ORIGIN")


@pytest.mark.parametrize("path", ["/v1/runs/any/cancel", "/v1/files"])
@pytest.mark.parametrize("kind", ["", "text/plain", "application/x-www-form-urlencoded"])
async def test_what_a_form_can_send_is_refused(http, path, kind):
    response = await http.post(path, content=b"{}", headers={"content-type": kind})
    assert refusal(response) == (415, "WRONG_CONTENT_TYPE")


async def test_a_link_opens_the_console_which_cannot_be_framed_or_load_from_outside(anonymous):
    page = await anonymous.get("/", headers={"sec-fetch-site": "cross-site"})
    assert "<title>cardmesh</title>" in page.text
    policy = page.headers["content-security-policy"].split("; ")
    assert {"default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"} <= set(policy)
