"""Search by the stems of a language other than English.

The databases' indexes hold English stems. For another language the candidates' own texts are read
instead. So nothing stored depends on the choice, and those who share a database need not agree.
"""

import threading
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from casehub.errors import InvalidInput
from casehub.letters import unaccented
from casehub.memory.words import accented_words

_WORDS_KEPT = 50_000


class Stems:
    def __init__(self, language: str) -> None:
        import snowballstemmer  # Only those who name a language need it.

        if language not in snowballstemmer.algorithms():
            known = ", ".join(sorted(snowballstemmer.algorithms()))
            raise InvalidInput(f"There are no stems for {language!r:.80}. Choose one of {known}.")
        self._stemmer = snowballstemmer.stemmer(language)
        self._stemming = threading.Lock()
        self._of = lru_cache(maxsize=_WORDS_KEPT)(self._stems_of)

    def occurrences(self, question: str, texts: Iterable[tuple[int, str]]) -> list[dict[int, int]]:
        """For each word of the question, how often each text, by its id, holds a form of it."""
        asked: dict[frozenset[str], Counter[int]] = {
            self._of(word): Counter() for word in accented_words(question)
        }
        by_stem: dict[str, list[frozenset[str]]] = {}
        for term in asked:
            for stem in term:
                by_stem.setdefault(stem, []).append(term)
        for id, text in texts:
            for stems in map(self._of, accented_words(text)):
                if not by_stem.keys().isdisjoint(stems):
                    for term in {term for stem in stems for term in by_stem.get(stem, ())}:
                        asked[term][id] += 1
        return list(asked.values())

    def _stems_of(self, word: str) -> frozenset[str]:
        """A stemmer's rules need the accents, and people often leave them out."""
        with self._stemming:
            return frozenset(map(unaccented, self._stemmer.stemWords([word, unaccented(word)])))
