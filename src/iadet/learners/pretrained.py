"""What every learner needs in order to load and feed a pretrained network."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from iadet.errors import ModelError, first_line, is_out_of_memory

IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


@contextmanager
def loading(source: Path | str) -> Iterator[None]:
    """Quiets `transformers`, and turns any failure of the block into one message that names `source`."""
    from transformers.utils import logging

    logging.set_verbosity_error()  # its report lists harmless spare tensors
    logging.disable_progress_bar()
    try:
        yield
    except ModelError:
        raise
    except Exception as error:  # each library has its own for a foreign or damaged folder
        message, above = f"{source}: cannot be loaded: {first_line(error)}", Path(source).parent
        if above.name == "snapshots" and not is_out_of_memory(error):  # it holds only links to the hub's files
            message += f"; if it is damaged, delete {above.parent}, and it is downloaded again"
        raise ModelError(message) from error
