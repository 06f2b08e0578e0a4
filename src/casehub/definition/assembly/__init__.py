"""From sections to the model: names are resolved and expressions compiled."""
