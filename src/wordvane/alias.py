"""Standing in for gensim under its own name, and saying so where a part of it is lacking."""

import importlib
import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from wordvane.errors import MissingError

_GENSIMS_OWN = """
    downloader interfaces parsing scripts similarities summarization topic_coherence
    AuthorTopicModel CoherenceModel Doc2Vec EnsembleLda HdpModel LdaModel LdaMulticore LsiModel Nmf
    OkapiBM25Model RpModel TfidfModel TranslationMatrix coherencemodel doc2vec ldamodel ldamulticore
    lsimodel poincare tfidfmodel wrappers BleiCorpus HashDictionary MmCorpus TextCorpus
    BrownCorpus SaveLoad
""".split()  # noqa: SIM905


def install_as_gensim() -> None:
    """Make `import gensim` give wordvane in this process. Call it before gensim is imported."""
    if sys.modules.get("gensim", sys.modules["wordvane"]) is not sys.modules["wordvane"]:
        raise MissingError("gensim itself is already imported; call install_as_gensim() earlier")
    if _Alias not in sys.meta_path:
        sys.meta_path.insert(0, _Alias)


def lacking(module: str) -> Callable[[str], Any]:
    """A module's `__getattr__`. Only an ImportError keeps its message in `from ... import`."""

    def explain(name: str) -> Any:
        raise (MissingError if name in _GENSIMS_OWN else AttributeError)(_lacks(f"{module}.{name}"))

    return explain


def _lacks(name: str) -> str:
    part = name.partition(".")[2]
    return (
        f"wordvane has no {part}: if gensim has, it is not among the parts that wordvane replaces"
    )


class _Alias:
    """An import hook: the finder and the loader of every module under gensim's name."""

    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name.partition(".")[0] != "gensim":
            return None
        if not importlib.util.find_spec(name.replace("gensim", "wordvane", 1)):
            raise MissingError(_lacks(name), name=name)
        return ModuleSpec(name, cls)  # type: ignore[arg-type]

    @staticmethod
    def create_module(spec: ModuleSpec) -> None:
        return None

    @staticmethod
    def exec_module(module: ModuleType) -> None:
        ours = importlib.import_module(module.__name__.replace("gensim", "wordvane", 1))
        sys.modules[module.__name__] = ours
