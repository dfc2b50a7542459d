from django.apps import AppConfig


class CompositionsConfig(AppConfig):
    name = "webapp.compositions"

    def ready(self) -> None:
        from webapp.accounts import holdings
        from webapp.compositions.holdings import Pictures
        from webapp.compositions.purging import take_out_of_pictures
        from webapp.jobs import handlers
        from webapp.jobs.models import Job
        from webapp.pool.purge import purged

        holdings.REGISTERED.append(Pictures())
        purged.connect(take_out_of_pictures)
        revising = (Job.Kind.COMPOSE, Job.Kind.TOP8, Job.Kind.EDIT, Job.Kind.BACKGROUND)
        handlers.register("webapp.compositions.tasks.revise", *revising)
        handlers.register("webapp.compositions.tasks.export", Job.Kind.EXPORT)
        handlers.register("webapp.compositions.tasks.redraw", Job.Kind.PREVIEW)
        handlers.register("webapp.compositions.tasks.warm", Job.Kind.WARM)
