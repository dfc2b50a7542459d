"""Lets a command finish the jobs that it queued, whether or not the site is running."""

import time
from collections.abc import Callable

from tqdm import tqdm

from compositor.networks.bundle import Networks
from webapp.jobs import queue
from webapp.jobs.models import Job
from workers import runner
from workers.heartbeat import Heartbeat


def work_off(lane: str, title: str, progress: Callable[[], tuple[int, int]]) -> None:
    """Wait for the site's workers, and do here the jobs of any queue that has none. `progress` is done and total."""
    networks = Networks()
    heartbeat = Heartbeat()
    heartbeat.start([])
    with tqdm(desc=title) as bar:
        while True:
            done, bar.total = progress()
            bar.update(done - bar.n)
            queues = sorted(Job.objects.unfinished().filter(lane=lane).values_list("queue", flat=True).distinct())
            if not queues:
                return
            served = set(queue.live_workers().values_list("queue", flat=True))
            claims = (queue.claim(name, lane) for name in queues if name not in served)
            if job := next(filter(None, claims), None):
                with heartbeat.working_on(job):
                    try:
                        runner.run(job, networks)
                    except (SystemExit, KeyboardInterrupt):
                        queue.put_back(job, job.queue)
                        raise
            else:
                for name in queues:
                    queue.recover(name)
                time.sleep(0.5)
