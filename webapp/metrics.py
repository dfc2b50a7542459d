"""Prometheus metrics. They are read from Postgres, so that they cover every worker on every machine."""

from collections.abc import Iterator
from datetime import timedelta

from django.db.models import Avg, Count, F, Min, Sum
from django.db.models.functions import Now
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from webapp.accounts.ownership import owner_of, owner_with_token
from webapp.compositions.models import Composition
from webapp.jobs.models import Job
from webapp.jobs.queue import live_workers
from webapp.pool.models import Segment


class FromDatabase(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        now = timezone.now()
        count = Count("id")
        waiting = Job.objects.filter(status=Job.Status.QUEUED, chore=False).values_list("queue")
        recent = Job.objects.filter(status=Job.Status.DONE, finished__gt=now - timedelta(minutes=5)).values_list("kind")
        alive = live_workers().values_list("queue")
        gauges = [
            ("jobs", "Jobs on record.", Job.objects.values_list("queue", "status").annotate(n=count), "queue status"),
            (
                "oldest_wait_seconds",
                "Of jobs that a user waits for.",
                waiting.annotate(n=Now() - Min("created")),
                "queue",
            ),
            ("job_seconds", "Mean work, over 5 minutes.", recent.annotate(n=Avg(F("finished") - F("started"))), "kind"),
            ("workers", "Hosts whose worker is alive.", alive.annotate(n=count), "queue"),
            (
                "segments",
                "In the common pool.",
                Segment.objects.common().values_list("status").annotate(n=count),
                "status",
            ),
            ("picture_bytes", "Stored for pictures.", [(Composition.objects.aggregate(n=Sum("size"))["n"],)], ""),
        ]
        for name, meaning, rows, labels in gauges:
            gauge = GaugeMetricFamily(f"passerby_{name}", meaning, labels=labels.split())
            for *values, number in rows:
                gauge.add_metric(values, number.total_seconds() if isinstance(number, timedelta) else number or 0)
            yield gauge


def metrics(request: HttpRequest) -> HttpResponse:
    token = request.headers.get("Authorization", "").removeprefix("Bearer ")
    owner = owner_with_token(token) if token else owner_of(request)
    if not (owner and owner.is_staff):
        return HttpResponse("Metrics are for staff.", "text/plain", 403)
    registry = CollectorRegistry()
    registry.register(FromDatabase())
    return HttpResponse(generate_latest(registry), CONTENT_TYPE_LATEST)
