import asyncio

import psycopg
from django.db import connection
from django.test.utils import CaptureQueriesContext

from webapp.jobs import outcomes, queue
from webapp.jobs.models import Job


def test_a_wait_ends_when_postgres_announces_its_job(db, monkeypatch):
    monkeypatch.setattr(queue.Watch, "is_done", lambda _: False)
    queue.enqueue([Job(kind=Job.Kind.EDIT, arguments={})], "", Job.Queue.LIGHT)
    job = queue.claim(Job.Queue.LIGHT)
    with CaptureQueriesContext(connection) as queries, queue.finishing(job):
        pass

    sent = list(queries)

    async def wait():
        waits = outcomes.Outcomes()
        waiting = asyncio.gather(waits.of(job), waits.of(job))
        while not waits._is_listening:
            await asyncio.sleep(0.01)
        # The test's own transaction is never committed.
        with psycopg.connect(**connection.get_connection_params()) as other:
            for query in sent:
                if "pg_notify" in query["sql"]:
                    other.execute(query["sql"])
        return await waiting

    assert asyncio.run(asyncio.wait_for(wait(), 60)) == [None, None]
