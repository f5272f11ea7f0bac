"""The benchmark's yardstick: the SDK's worker, with only the fix without which it runs no job."""

import asyncio
import os
import sys

import httpx
import ojs
from ojs.transport.http import HTTPTransport


async def relabel(reply):
    reply.headers["content-type"] = "application/json"


async def handle(context):
    print(f"<{context.args[0]['n']}>")


url = os.environ["OJS_URL"]
client = httpx.AsyncClient(base_url=url, event_hooks={"response": [relabel]})
transport = HTTPTransport(url, client=client)
worker = ojs.Worker(url, queues=["bench"], concurrency=int(sys.argv[1]), transport=transport)
worker.handler("bench.job", handle)
asyncio.run(worker.start())
