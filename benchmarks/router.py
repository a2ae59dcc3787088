"""What `memtrial router` adds to a call, and whether it holds many streams at once.

Run it as `python benchmarks/router.py`. The upstream is a server in this process, on loopback.
"""

import asyncio
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import aiohttp
from aiohttp import web

CALLS, STREAMS, EVENTS, SECONDS_AN_EVENT = 1000, 200, 50, 0.05
REQUEST = {"model": "gpt-4o-mini", "messages": [{"role": "user", "content": "word " * 800}]}
USAGE = {"prompt_tokens": 1000, "completion_tokens": 1}


class Upstream:
    open_streams = most_streams = 0

    async def chat(self, request: web.Request) -> web.StreamResponse:
        if not (await request.json()).get("stream"):
            return web.json_response({"model": "m", "choices": [{"message": {"content": "Hi"}}], "usage": USAGE})
        stream = web.StreamResponse(headers={"content-type": "text/event-stream"})
        await stream.prepare(request)
        self.open_streams += 1
        self.most_streams = max(self.most_streams, self.open_streams)
        for _ in range(EVENTS):
            await stream.write(b"data: %b\n\n" % json.dumps({"choices": [{"delta": {"content": "Hi"}}]}).encode())
            await asyncio.sleep(SECONDS_AN_EVENT)
        await stream.write(b"data: [DONE]\n\n")
        self.open_streams -= 1
        return stream


async def timed(http: aiohttp.ClientSession, address: str, *, stream: bool = False) -> float:
    started = time.perf_counter()
    async with http.post(f"{address}/chat/completions", json=REQUEST | {"stream": stream}) as response:
        assert (await response.read()).count(b'"Hi"') == (EVENTS if stream else 1)
    return time.perf_counter() - started


def cpu_seconds(pid: int) -> float:
    """Linux only. Unlike the time that is added, this changes little when the machine is busy."""
    user, system = Path(f"/proc/{pid}/stat").read_text().split()[13:15]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


async def measure(upstream: Upstream, direct: str, routed: str, pid: int) -> None:
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as http:
        await timed(http, routed)  # the first call looks up the model's facts and prices
        before = cpu_seconds(pid)
        # In pairs, so that a change in the machine's speed meets both alike.
        added = [1000 * (await timed(http, routed) - await timed(http, direct)) for _ in range(CALLS)]
        cuts = statistics.quantiles(added, n=20)
        print(f"Added to a call: {cuts[9]:.2f} ms at the median, {cuts[18]:.2f} ms at p95, over {CALLS:,} calls")
        print(f"The router's CPU: {1000 * (cpu_seconds(pid) - before) / CALLS:.2f} ms a call")
        for name, address in (("direct", direct), ("routed", routed)):
            upstream.most_streams = 0
            slowest = max(await asyncio.gather(*(timed(http, address, stream=True) for _ in range(STREAMS))))
            print(f"{STREAMS} streams, {name}: {upstream.most_streams} open at once; the slowest took {slowest:.2f} s")


async def main() -> None:
    app, upstream = web.Application(), Upstream()
    app.router.add_post("/v1/chat/completions", upstream.chat)
    await (runner := web.AppRunner(app)).setup()
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start()
    direct = f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
    command = [sys.executable, "-m", "memtrial", "router", "--port=0", "preset=local", f"chat.base_url={direct}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as router:
        assert router.stdout
        try:
            await measure(upstream, direct, router.stdout.readline().strip().partition("=")[2], router.pid)
        finally:
            router.terminate()
    await runner.cleanup()


if __name__ == "__main__":
    asyncio.run(main())
