"""The Python API, under gensim's names."""

from wordvane.alias import lacking
from wordvane.models import callbacks, keyedvectors, word2vec
from wordvane.models.keyedvectors import KeyedVectors
from wordvane.models.word2vec import Word2Vec

__all__ = ["KeyedVectors", "Word2Vec", "callbacks", "keyedvectors", "word2vec"]
__getattr__ = lacking(__name__)
