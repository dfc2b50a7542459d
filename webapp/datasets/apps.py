from django.apps import AppConfig


class DatasetsConfig(AppConfig):
    name = "webapp.datasets"

    def ready(self) -> None:
        from webapp.jobs import handlers
        from webapp.jobs.models import Job

        handlers.register("webapp.datasets.jobs.work", Job.Kind.DATASET)
