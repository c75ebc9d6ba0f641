"""Validated settings: the base of configs, recipes and scripts."""

from pathlib import Path
from typing import Any, Self

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from antiphon.errors import AntiphonError, first_line

MAX_YAML_BYTES = 20_000_000


class _TextLoader(yaml.BaseLoader):
    """Keeps every scalar as text, so that the answer "no" is not a boolean, and merges `<<`."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        values = super().construct_mapping(node, deep)
        return values.pop("<<") | values if isinstance(values.get("<<"), dict) else values


class Schema(BaseModel):
    """Immutable, and an unknown key lists the valid ones."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _reject_unknown_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{key}'; valid keys: {', '.join(cls.model_fields)}")
        return values

    @classmethod
    def from_yaml(cls, path: Path, failure: type[AntiphonError]) -> Self:
        try:
            if path.stat().st_size > MAX_YAML_BYTES:
                raise failure(f"{path}: larger than the limit of {MAX_YAML_BYTES // 10**6} MB")
            return cls.model_validate(yaml.load(path.read_bytes(), _TextLoader))
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise failure(f"{path}, line {line}: {error.problem}") from error
        except (OSError, yaml.YAMLError, ValidationError, RecursionError) as error:
            raise failure(f"{path}: {first_line(error)}") from error
