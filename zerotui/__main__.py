"""``python -m zerotui`` runs the command line."""

from zerotui.cli.entry import main

main()
