"""What a client refuses before it calls anyone."""

import pytest

from cardmesh import AsyncClient, Client


async def test_a_client_says_that_data_takes_a_task():
    with Client() as client, pytest.raises(TypeError, match="takes a task"):
        client.data("t1")
    async with AsyncClient() as client:
        with pytest.raises(TypeError, match="takes a task"):
            await client.data("t1")
