"""Why a case is where it is."""
