"""Writing a model or vectors in the format that a command was asked for."""

from pathlib import Path

from wordvane.files import writing
from wordvane.formats.projector import labels_beside, write_projector
from wordvane.models import KeyedVectors, Word2Vec


def outputs_of(path: Path, format_: str) -> list[Path]:
    return [path, labels_beside(path)] if format_ == "projector" else [path]


def save_as(loaded: Word2Vec | KeyedVectors, path: Path, format_: str) -> None:
    if format_ == "model":
        loaded.save(path)
    elif format_ == "projector":
        with writing(labels_beside(path)) as labels, writing(path) as values:
            write_projector(values, labels, loaded.wv.index_to_key, loaded.wv.matrix())
    else:
        loaded.wv.save_word2vec_format(
            path, binary=format_ == "binary", write_header=format_ != "glove"
        )
