from django.apps import AppConfig
from django.db.backends.signals import connection_created
from django.db.models.signals import post_delete


class PoolConfig(AppConfig):
    name = "webapp.pool"

    def ready(self) -> None:
        from webapp.pool.database import tune_index
        from webapp.pool.files import delete_cutouts

        connection_created.connect(tune_index)
        post_delete.connect(lambda instance, **_: delete_cutouts(instance.key), self.get_model("Segment"), weak=False)
