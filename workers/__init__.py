"""The Celery app, the job runner, the command line, and the local services behind `passerby up`."""
