"""The classes of `gensim.corpora` that word2vec programs use."""

from wordvane.alias import lacking
from wordvane.corpora.dictionary import Dictionary

__all__ = ["Dictionary"]
__getattr__ = lacking(__name__)
