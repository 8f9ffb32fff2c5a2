"""`python -m markbook`."""

from markbook.cli.app import main

main()
