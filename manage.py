#!/usr/bin/env python
"""The same program as the installed `passerby` command."""

from workers.cli import main

if __name__ == "__main__":
    main()
