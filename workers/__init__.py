"""The Celery app, its tasks, the command line, and the local services behind `passerby up`."""
