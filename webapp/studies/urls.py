from django.urls import path

from webapp.accounts.ownership import staff_only
from webapp.studies import arriving, staff, taking_part

urlpatterns = [
    path("studies/", staff_only(staff.index), name="studies"),
    path("studies/new", staff_only(staff.new), name="new_study"),
    path("studies/<uuid:id>", staff_only(staff.detail), name="study"),
    path("studies/<uuid:id>/act", staff_only(staff.act), name="study_act"),
    path("studies/<uuid:id>/pick", staff_only(staff.pick), name="study_pick"),
    path("studies/<uuid:id>/preview/<int:number>", staff_only(staff.preview), name="study_preview"),
    path("studies/<uuid:id>/pictures/<uuid:stimulus>.jpg", staff_only(staff.picture), name="stimulus"),
    path("studies/<uuid:id>/files/<str:name>", staff_only(staff.download), name="study_file"),
    path("s/<slug:token>/", arriving.enter, name="enter"),
    path("s/<slug:token>/take", taking_part.take, name="take"),
    *(
        path(f"s/<slug:token>/{action}", taking_part.step, {"action": action})
        for action in ("resume", "show", "answer")
    ),
    path("s/<slug:token>/pictures/<int:position>", taking_part.picture),
    path("s/<slug:token>/examples/<int:number>", taking_part.example),
]
