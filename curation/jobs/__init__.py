"""Carries out jobs. The row is the truth; Celery only tells a worker that there is a row to look at."""
