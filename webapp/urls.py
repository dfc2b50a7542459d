from django.contrib import admin
from django.contrib.auth.views import LogoutView
from django.urls import include, path

from webapp import error_views
from webapp.accounts.ownership import staff_only
from webapp.accounts.passwords import ChangePassword, ForgotPassword, SetPassword
from webapp.accounts.views import LogIn, account, change_email, export_data, revoke, sign_up, your_data
from webapp.api.routes import api
from webapp.compositions import views
from webapp.health import healthz
from webapp.metrics import metrics
from webapp.pool import views as pool

admin.site.site_header = admin.site.site_title = "Passerby admin"
admin.site.index_template = "pool/admin_index.html"

handler400 = error_views.bad_request
handler403 = error_views.forbidden
handler404 = error_views.not_found
handler500 = error_views.server_error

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
    path("people", pool.review, {"common": False}, name="people"),
    path("people/add", pool.add, {"common": False}, name="add_people"),
    path("pool", staff_only(pool.review), {"common": True}, name="pool"),
    path("pool/add", staff_only(pool.add), {"common": True}, name="add_to_pool"),
    path("pool/grow", pool.grow, name="grow"),
    path("pool/coverage", pool.overview, name="coverage"),
    path("pool/archive.zip", pool.export, name="pool_archive"),
    path("imports/<uuid:id>", pool.report, name="import"),
    path("segments/<str:key>", pool.segment, name="segment"),
    path("segments/<str:key>/purge", pool.purge, name="purge"),
    path("", include("webapp.studies.urls")),
    path("account/data", your_data, name="your_data"),
    path("account/data.zip", export_data, name="export_data"),
    path("account", account, name="account"),
    path("account/tokens/<int:id>/revoke", revoke, name="revoke"),
    path("account/email", change_email, name="change_email"),
    path("account/password", ChangePassword.as_view(), name="password_change"),
    path("accounts/forgot", ForgotPassword.as_view(), name="password_reset"),
    path("accounts/reset/<str:uidb64>/<str:token>/", SetPassword.as_view(), name="password_reset_confirm"),
    path("accounts/login", LogIn.as_view(), name="login"),
    path("accounts/logout", LogoutView.as_view(), name="logout"),
    path("accounts/signup", sign_up, name="signup"),
    path("api/", api.urls),
    path("healthz", healthz, name="healthz"),
    path("metrics", metrics, name="metrics"),
    path("admin/login/", LogIn.as_view(next_page="admin:index")),
    path("admin/", admin.site.urls),
]
