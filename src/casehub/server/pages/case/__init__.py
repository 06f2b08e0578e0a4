"""One case's page, and its parts."""
