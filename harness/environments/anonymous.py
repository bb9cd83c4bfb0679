"""Install steps without the user's credentials, for those that a model wrote after reading a repository."""

import re
from collections.abc import Mapping
from dataclasses import replace

from harness.git.locations import without_credentials
from harness.languages.base import Registry

SECRET_NAME = re.compile(r"(?i)token|passw|secret|_auth|credential|username|_key\b")


def without_secrets(registry: Registry) -> Registry:
    """Mirrors stay. A setting or file that holds a secret outside a URL goes whole."""

    def clean(settings: Mapping[str, str]) -> dict[str, str]:
        public = {name: without_credentials(value) for name, value in settings.items()}
        return {
            name: value
            for name, value in public.items()
            if not SECRET_NAME.search(name) and not any(secret and secret in value for secret in registry.secrets)
        }

    return replace(registry, variables=clean(registry.variables), files=clean(registry.files))
