"""`python -m casehub`."""

from casehub.cli import main

main()
