"""The engine: mining, environments, verification, screening and grading. No Django, no Celery."""
