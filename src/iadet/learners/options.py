"""A learner's own options, as typed after `--set`."""

from typing import TypeVar

import msgspec

from iadet.errors import InputError
from iadet.learners.protocol import LearnerSettings

Parsed = TypeVar("Parsed", bound=msgspec.Struct)


def parse_options(settings: LearnerSettings, shape: type[Parsed]) -> Parsed:
    try:
        return msgspec.convert(dict(settings.options), shape, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(
            f"bad learner option: {error}. The options are {', '.join(shape.__struct_fields__)}"
        ) from error
