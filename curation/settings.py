import os
from pathlib import Path
from urllib.parse import urlsplit

from curation import deployment
from curation.home import open_home, secret_key

PATCHMILL_HOME = open_home()
SECRET_KEY = os.environ.get("PATCHMILL_SECRET_KEY") or secret_key(PATCHMILL_HOME)

# The wheel carries templates and static files inside the package; a checkout has them beside it.
_PACKAGE = Path(__file__).resolve().parent
ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "curation",
]
AUTH_USER_MODEL = "curation.User"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
USE_TZ = True
TIME_ZONE = "UTC"

TEAM_MODE = deployment.is_team()
DATABASES = {"default": deployment.database(PATCHMILL_HOME)}
REDIS_URL = deployment.redis_url()
MEDIA_ROOT = PATCHMILL_HOME / "files"
_STORAGE = "curation.storage.DatabaseStorage" if TEAM_MODE else "django.core.files.storage.FileSystemStorage"
STORAGES = {
    "default": {"BACKEND": _STORAGE},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}

DEBUG = False
PUBLIC_URL = deployment.public_url()
ALLOWED_HOSTS = [
    "localhost",
    "127.0.0.1",
    "[::1]",
    *filter(None, [urlsplit(PUBLIC_URL).hostname]),
    *(host.strip() for host in os.environ.get("PATCHMILL_ALLOWED_HOSTS", "").split(",") if host.strip()),
]
# Behind a proxy that ends TLS, the browser's origin is https while the request that we see is not.
CSRF_TRUSTED_ORIGINS = [f"https://{host}" for host in ALLOWED_HOSTS if host != "*"] + [PUBLIC_URL] * bool(PUBLIC_URL)
globals().update(deployment.tls_settings())
CSRF_FAILURE_VIEW = "curation.views.errors.stale_form"
SESSION_COOKIE_NAME = "patchmill_session"
SESSION_COOKIE_AGE = 30 * 24 * 3600
LOGIN_URL = "sign-in"

ROOT_URLCONF = "curation.urls"
WSGI_APPLICATION = "curation.wsgi.application"
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "curation.views.middleware.security_headers",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "curation.views.middleware.SignInRequired",
    "django.contrib.messages.middleware.MessageMiddleware",
    "curation.views.middleware.ShowRefusals",
    "curation.views.limits.request_limits",
]
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": ["django.templatetags.static", "curation.views.filters", "curation.views.choices"],
        },
    }
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True

NINJA_PAGINATION_PER_PAGE = 50
NINJA_PAGINATION_MAX_LIMIT = 500

# With DEBUG off, Django would only mail a page's traceback to admins, of whom there are none.
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"stderr": {"class": "logging.StreamHandler", "level": "ERROR"}},
    "loggers": {"django": {"handlers": ["stderr"]}},
}
