from django.urls import path

from curation.views import accounts, errors

urlpatterns = [
    path("healthz", accounts.health, name="health"),
    path("sign-in/", accounts.sign_in, name="sign-in"),
    path("sign-in/<str:secret>/", accounts.use_link, name="sign-in-link"),
    path("sign-out/", accounts.sign_out, name="sign-out"),
]

handler400 = errors.bad_request
handler403 = errors.forbidden
handler404 = errors.not_found
handler500 = errors.server_error
