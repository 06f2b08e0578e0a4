"""Workers that read a change. None of them runs, imports or is configured by what it reads."""
