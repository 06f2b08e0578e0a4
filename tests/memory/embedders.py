"""Embedders whose notion of meaning a test can predict."""

from casehub.memory.words import words

TOPICS = [
    {"dog", "puppy", "hound"},
    {"car", "vehicle", "truck"},
    {"chargeback", "dispute", "disputed"},
]


class TopicEmbedder:
    """One dimension for each topic. It keeps the texts that it was given."""

    def __init__(self, name="topics", topics=TOPICS):
        self.name = name
        self.topics = topics
        self.seen = []

    def embed(self, texts):
        self.seen += texts
        return [[len(topic & set(words(text))) for topic in self.topics] for text in texts]
