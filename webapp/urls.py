from django.contrib import admin
from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from webapp.accounts.views import account, revoke, sign_up
from webapp.api.routes import api
from webapp.compositions import views
from webapp.compositions.health import healthz

admin.site.site_header = admin.site.site_title = "Passerby admin"

urlpatterns = [
    path("", views.home, name="home"),
    path("gallery", views.gallery, name="gallery"),
    path("c/<uuid:id>", views.detail, name="composition"),
    path("c/<uuid:id>/edit", views.editor, name="editor"),
    path("c/<uuid:id>/progress", views.progress, name="progress"),
    path("c/<uuid:id>/shuffle", views.shuffle, name="shuffle"),
    path("c/<uuid:id>/top8", views.top8, name="top8"),
    path("c/<uuid:id>/delete", views.delete, name="delete"),
    path("c/<uuid:id>/<int:number>/pick", views.pick, name="pick"),
    path("account", account, name="account"),
    path("account/tokens/<int:id>/revoke", revoke, name="revoke"),
    path("accounts/login", LoginView.as_view(), name="login"),
    path("accounts/logout", LogoutView.as_view(), name="logout"),
    path("accounts/signup", sign_up, name="signup"),
    path("api/", api.urls),
    path("healthz", healthz, name="healthz"),
    path("admin/", admin.site.urls),
]
