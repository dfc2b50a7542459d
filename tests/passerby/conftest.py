from tests.in_process import command, library  # noqa: F401
