import hashlib
import math
import re


class WordEmbedder:
    """A bag of hashed words. Beyond ASCII, each letter is a word."""

    def __init__(self, dimensions, word=r"[a-z0-9]+|\w"):
        self.dimensions = dimensions
        self._word = re.compile(word)

    def embed(self, text, memory_action=None):
        vector = [0.0] * self.dimensions
        for word in self._word.findall(text.lower()) or [""]:
            vector[int(hashlib.sha256(word.encode()).hexdigest(), 16) % self.dimensions] += 1
        length = math.hypot(*vector)
        return [value / length for value in vector]
