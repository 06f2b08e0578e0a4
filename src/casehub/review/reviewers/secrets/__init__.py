"""Finding credentials in a change. None is ever printed, stored or sent to be verified."""
