"""What tutorials import from `gensim.test`. wordvane's own tests are not here."""

from wordvane.test import utils

__all__ = ["utils"]
