import uuid

import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

import webapp.storage
import webapp.studies.models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Condition",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(help_text="A method's name, best8, real or uploaded.", max_length=20)),
                ("name", models.CharField(max_length=60)),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Study",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("token", models.CharField(default=webapp.studies.models.new_token, max_length=32, unique=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("running", "Running"),
                            ("paused", "Paused"),
                            ("closed", "Closed"),
                        ],
                        default="draft",
                        max_length=10,
                    ),
                ),
                ("title", models.CharField(help_text="Participants do not see it.", max_length=120)),
                (
                    "silhouettes",
                    models.BooleanField(default=False, help_text="Fill the people with white, in real photos too."),
                ),
                (
                    "pictures",
                    models.PositiveSmallIntegerField(
                        default=80,
                        validators=[
                            django.core.validators.MinValueValidator(2),
                            django.core.validators.MaxValueValidator(500),
                        ],
                        verbose_name="backgrounds",
                    ),
                ),
                (
                    "people",
                    models.PositiveSmallIntegerField(
                        default=1,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(5),
                        ],
                        verbose_name="people added",
                    ),
                ),
                (
                    "opinions",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        help_text="Per picture: 25, or 11 for silhouettes.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(500),
                        ],
                    ),
                ),
                (
                    "seconds",
                    models.FloatField(
                        default=10,
                        help_text="For each picture.",
                        validators=[
                            django.core.validators.MinValueValidator(0.5),
                            django.core.validators.MaxValueValidator(120),
                        ],
                    ),
                ),
                (
                    "controls",
                    models.PositiveSmallIntegerField(
                        default=10,
                        help_text="Real ones, and as many obvious fakes.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(50),
                        ],
                    ),
                ),
                (
                    "pass_mark",
                    models.PositiveSmallIntegerField(
                        default=80,
                        help_text="Per cent of controls.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(100),
                        ],
                    ),
                ),
                (
                    "patience",
                    models.FloatField(
                        default=10,
                        help_text="Minutes of silence after which a place is filled again.",
                        validators=[
                            django.core.validators.MinValueValidator(0.01),
                            django.core.validators.MaxValueValidator(1440),
                        ],
                    ),
                ),
                (
                    "consent",
                    models.TextField(
                        default="You will see some photos, and say of each whether it looks real or fake. We record your answers and how long they took, and your panel id so that you can be paid. We do not record your IP address. Results are published without your id. You may stop at any time, and have your answers deleted.",
                        help_text="Add who you are, and your ethics approval.",
                        max_length=20000,
                    ),
                ),
                (
                    "id_parameter",
                    models.CharField(
                        blank=True,
                        help_text="PROLIFIC_PID for Prolific, or another panel's. Empty for a plain link.",
                        max_length=40,
                        validators=[django.core.validators.RegexValidator("^[A-Za-z0-9_-]+\\Z")],
                    ),
                ),
                ("completion_code", models.CharField(blank=True, max_length=100)),
                (
                    "completion_url",
                    models.CharField(
                        blank=True,
                        help_text="For other panels than Prolific. {code} and {id} are filled in.",
                        max_length=500,
                        validators=[django.core.validators.RegexValidator("^https://\\S+\\Z", "Give an https URL.")],
                        verbose_name="completion URL",
                    ),
                ),
                ("created", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "ordering": ["-created"],
            },
        ),
        migrations.CreateModel(
            name="Material",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "role",
                    models.CharField(
                        choices=[("background", "Background"), ("real", "Real"), ("uploaded", "Uploaded")],
                        max_length=10,
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                ("file", models.FileField(blank=True, upload_to=webapp.storage.stored_name)),
                ("sha256", models.CharField(blank=True, max_length=64)),
                ("credit", models.TextField(blank=True)),
                ("used", models.BooleanField(default=False)),
                ("dropped", models.TextField(blank=True, help_text="Why it is in no condition.")),
                (
                    "condition",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="studies.condition"
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="materials", to="studies.study"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Stimulus",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("test", "Test"),
                            ("option", "one of a top 8 that is not picked"),
                            ("control", "Control"),
                            ("practice", "Practice"),
                            ("example", "Example"),
                        ],
                        max_length=10,
                    ),
                ),
                ("real", models.BooleanField()),
                ("rank", models.PositiveSmallIntegerField(default=0)),
                ("file", models.FileField(blank=True, upload_to=webapp.storage.stored_name)),
                ("segments", models.JSONField(default=list)),
                ("credits", models.JSONField(default=list)),
                (
                    "condition",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="stimuli",
                        to="studies.condition",
                    ),
                ),
                (
                    "material",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="stimuli", to="studies.material"
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="stimuli", to="studies.study"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Participant",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("pseudonym", models.CharField(default=webapp.studies.models.new_token, max_length=32)),
                ("secret", models.CharField(default=webapp.studies.models.new_token, max_length=32, unique=True)),
                ("panel_id", models.CharField(blank=True, max_length=100)),
                ("panel_session", models.CharField(blank=True, max_length=100)),
                (
                    "identity",
                    models.CharField(help_text="A keyed hash of their id, which outlasts deletion.", max_length=64),
                ),
                ("preview", models.BooleanField(default=False)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("active", "did not finish"),
                            ("passed", "passed the controls"),
                            ("careless", "failed the controls"),
                            ("slow", "answered under half of the controls in time"),
                            ("deleted", "had their data deleted"),
                        ],
                        default="active",
                        max_length=10,
                    ),
                ),
                ("started", models.DateTimeField(auto_now_add=True)),
                ("seen", models.DateTimeField(auto_now_add=True)),
                (
                    "condition",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="participants", to="studies.condition"
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="participants", to="studies.study"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddField(
            model_name="condition",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="conditions", to="studies.study"
            ),
        ),
        migrations.CreateModel(
            name="Trial",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("position", models.PositiveSmallIntegerField()),
                ("shown", models.DateTimeField(null=True)),
                ("page", models.CharField(blank=True, help_text="Which load of the page showed it.", max_length=40)),
                ("closed", models.BooleanField(default=False)),
                ("real", models.BooleanField(help_text="Their answer.", null=True)),
                ("milliseconds", models.PositiveIntegerField(null=True)),
                ("server_milliseconds", models.PositiveIntegerField(null=True)),
                ("in_time", models.BooleanField(default=False, help_text="Whether there is an answer that counts.")),
                (
                    "participant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="trials", to="studies.participant"
                    ),
                ),
                (
                    "stimulus",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="trials", to="studies.stimulus"
                    ),
                ),
            ],
            options={
                "ordering": ["position"],
            },
        ),
        migrations.AddConstraint(
            model_name="participant",
            constraint=models.UniqueConstraint(fields=("study", "identity"), name="nobody_twice"),
        ),
        migrations.AddConstraint(
            model_name="trial",
            constraint=models.UniqueConstraint(fields=("participant", "position"), name="one_trial_each"),
        ),
    ]
