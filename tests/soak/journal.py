"""What the nodes have been told and have done, kept outside the database that is under test."""

import json
import os
from collections import defaultdict


class Journal:
    """A line is one `write` to a file in append mode, so a kill leaves it whole or absent."""

    def __init__(self, path):
        self._path = path
        self._file = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT)

    def note(self, kind, subject, detail=None):
        os.write(self._file, json.dumps([kind, subject, detail]).encode() + b"\n")

    def read(self):
        """By kind and subject, the details in order."""
        notes = defaultdict(lambda: defaultdict(list))
        for line in self._path.read_bytes().split(b"\n")[:-1]:
            kind, subject, detail = json.loads(line)
            notes[kind][subject].append(detail)
        return notes

    def close(self):
        os.close(self._file)
