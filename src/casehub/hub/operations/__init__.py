"""The longer operations of `Hub` and `Case`, which hand their work on to these."""
