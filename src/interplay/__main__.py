"""``python -m interplay`` is the ``interplay`` command."""

from interplay.cli.main import main

main()
