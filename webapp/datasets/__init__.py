"""The `dataset` command, and the jobs through which it uses the site's workers."""
