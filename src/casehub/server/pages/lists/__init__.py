"""The list of cases, its filters, and acts on all that they find."""
