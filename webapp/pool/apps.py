from django.apps import AppConfig
from django.db.backends.signals import connection_created
from django.db.models.signals import post_delete, pre_delete


class PoolConfig(AppConfig):
    name = "webapp.pool"

    def ready(self) -> None:
        from webapp.accounts import holdings
        from webapp.accounts.models import Owner
        from webapp.jobs import handlers
        from webapp.jobs.models import Job
        from webapp.pool.database import turn_off_jit
        from webapp.pool.files import delete_cutouts
        from webapp.pool.holdings import People, remove_name

        connection_created.connect(turn_off_jit)
        post_delete.connect(lambda instance, **_: delete_cutouts(instance.key), self.get_model("Segment"), weak=False)
        pre_delete.connect(remove_name, Owner)
        holdings.REGISTERED.append(People())
        handlers.register("webapp.pool.tasks.correcting.correct", Job.Kind.CORRECT)
        handlers.register("webapp.pool.tasks.importing.step", Job.Kind.IMPORT)
        handlers.register("webapp.pool.tasks.fetching.step", Job.Kind.GROW)
        handlers.register("webapp.pool.tasks.embedding.renew", Job.Kind.EMBED)
