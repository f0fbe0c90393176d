"""Code that runs during training."""

from typing import Any


class CallbackAny2Vec:
    """Override any of these, and pass an instance in `callbacks`.

    They may query, save or write into the model. Changed settings apply from the next `train`.
    """

    def on_train_begin(self, model: Any) -> None:
        pass

    def on_epoch_begin(self, model: Any) -> None:
        pass

    def on_epoch_end(self, model: Any) -> None:
        pass

    def on_train_end(self, model: Any) -> None:
        pass
