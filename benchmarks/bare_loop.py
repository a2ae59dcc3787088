"""The published LoCoMo protocol as a bare openai SDK loop: no cache, retry, warming or output.

It is the yardstick of engine.py, which writes the JOB file and starts this script.
"""

import asyncio
import json
import sys
from pathlib import Path
from typing import Any

import openai


async def main(job: dict[str, Any], base_url: str, concurrency: int, fast: bool) -> None:
    transport = openai.DefaultAioHttpClient() if fast else None
    client = openai.AsyncOpenAI(api_key="none", base_url=base_url, max_retries=0, http_client=transport)
    slots = asyncio.Semaphore(concurrency)

    async def call(*messages: Any) -> str:
        body: dict[str, Any] = {"model": "gpt-4o-mini", "messages": messages, "temperature": 0}
        if fast:
            raw = await client.post("/chat/completions", body=body, cast_to=bytes)
            return str(json.loads(raw)["choices"][0]["message"]["content"])
        return str((await client.chat.completions.create(**body)).choices[0].message.content)

    async def answer(episode: str, question: str) -> str:
        async with slots:
            prompt = job["answer"].replace("{question}", question).replace("{context}", job["contexts"][episode])
            return await call({"role": "user", "content": prompt})

    async def judge(question: str, gold: str, said: str) -> str:
        async with slots:
            prompt = job["judge"].replace("{question}", question).replace("{golden_answer}", gold)
            user = {"role": "user", "content": prompt.replace("{generated_answer}", said)}
            return await call({"role": "system", "content": job["system"]}, user)

    async with client:
        answers = await asyncio.gather(*(answer(episode, question) for episode, question, _ in job["questions"]))
        pairs = zip(job["questions"], answers, strict=True)
        await asyncio.gather(*(judge(q, gold, said) for (_, q, gold), said in pairs for _ in range(3)))


if __name__ == "__main__":
    job_file, url, concurrency, kind = sys.argv[1:]
    asyncio.run(main(json.loads(Path(job_file).read_bytes()), url, int(concurrency), kind == "fast"))
