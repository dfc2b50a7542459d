"""Private Postgres and Redis servers, and the processes that `passerby up` runs."""
