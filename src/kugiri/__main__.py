"""`python -m kugiri`."""

from kugiri.cli.main import main

main()
