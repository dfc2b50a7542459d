from django.apps import AppConfig


class StudiesConfig(AppConfig):
    name = "webapp.studies"

    def ready(self) -> None:
        from webapp.jobs import handlers
        from webapp.jobs.models import Job
        from webapp.pool.purge import purged
        from webapp.studies.setup import withdraw_person

        purged.connect(withdraw_person)
        handlers.register("webapp.studies.tasks.step", Job.Kind.STUDY)
