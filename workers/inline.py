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
    """Wait for the site's network worker, or do the work here if there is none. `progress` is done and total."""
    networks = Networks()
    heartbeat = Heartbeat()
    heartbeat.start([])
    with tqdm(desc=title) as bar:
        while True:
            done, bar.total = progress()
            bar.update(done - bar.n)
            if not Job.objects.unfinished().filter(lane=lane).exists():
                return
            is_served = queue.live_workers().filter(queue=Job.Queue.NETWORK).exists()
            if job := None if is_served else queue.claim(Job.Queue.NETWORK, lane):
                with heartbeat.working_on(job):
                    try:
                        runner.run(job, networks)
                    except (SystemExit, KeyboardInterrupt):
                        queue.put_back(job, job.queue)
                        raise
            else:
                queue.recover(Job.Queue.NETWORK)
                time.sleep(0.5)
