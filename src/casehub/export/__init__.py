"""Cases as files for other tools: a JSON document for an auditor, and an event log as CSV."""
