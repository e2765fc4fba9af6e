"""Options that are declared as annotated class attributes, and validated by pydantic."""

import reprlib
from collections.abc import Callable, Collection, Mapping
from functools import cache, cached_property
from inspect import getattr_static
from types import FunctionType
from typing import Any, ClassVar, Self, dataclass_transform, get_origin, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model
from pydantic.fields import FieldInfo

from .errors import GameoptError, unknown_name

_MODEL_CONFIG = ConfigDict(
    extra="forbid",
    allow_inf_nan=False,
    validate_default=True,
    arbitrary_types_allowed=True,
    protected_namespaces=(),
)


def optional(description: str, default: object = None, **limits: Any) -> Any:
    """Declare an option that is not serialized while it equals `default`, so that older records still match.

    Args:
        description: The option's description in `gameopt list`.
        default: The value at which the option is omitted.
        **limits: pydantic's constraints, such as `ge=1`.

    Returns:
        A pydantic field, for use in `Annotated`.
    """
    return Field(description=description, exclude_if=lambda value: value == default, **limits)


class OptionError(GameoptError):
    """An invalid option. The attribute `option` holds its name, so that a caller can locate it in a file."""

    def __init__(self, message: str, option: str = "") -> None:
        super().__init__(message)
        self.option = option


@cache
def _find_reserved_names(cls: type[Configurable]) -> frozenset[str]:
    """Return the names of the methods and computed properties that gameopt reads on instances of `cls`."""
    bases = [base for base in cls.__mro__ if base.__module__.partition(".")[0] == "gameopt"]
    member_types = FunctionType | classmethod | property | cached_property
    names = {name for base in bases for name, member in vars(base).items() if isinstance(member, member_types)}
    return frozenset(name for name in names if not name.startswith("_")) - cls._overridable_properties


# mypy does not accept a class as the hashable argument of a cached function, so this name has an explicit type.
get_reserved_names: Callable[[type], frozenset[str]] = _find_reserved_names


def create_reserved_name_error(cls: type, name: str) -> OptionError:
    """Create the error for the option or attribute `name` of `cls`, which would shadow a member of gameopt."""
    return OptionError(f"{cls.__name__} stores a value as {name!r}, which is reserved by gameopt. Rename it.", name)


def _reject_reserved_names(cls: type[Configurable], option_names: Collection[str]) -> None:
    for name in sorted(get_reserved_names(cls)):
        member = getattr_static(cls, name)
        if name in option_names or not (member is None or callable(member) or hasattr(member, "__get__")):
            raise create_reserved_name_error(cls, name)


@cache
def _create_option_model(cls: type[Configurable]) -> type[BaseModel]:
    """Create the pydantic model that validates the options of `cls`."""
    if "_hints" not in vars(cls):  # Stored on the class, because a worker may receive the class without its module.
        cls._hints = get_type_hints(cls, include_extras=True)  # type: ignore[attr-defined]
    option_definitions: dict[str, Any] = {
        name: (type_hint, getattr(cls, name, ...))
        for name, type_hint in vars(cls)["_hints"].items()
        if not name.startswith("_") and name not in cls._declarations and get_origin(type_hint) is not ClassVar
    }
    _reject_reserved_names(cls, option_definitions)
    return create_model(cls.__name__, __config__=_MODEL_CONFIG, **option_definitions)


_get_option_model: Callable[[type], type[BaseModel]] = _create_option_model


def create_option_error(
    error: ValidationError, known_names: list[str], category: str, selected_option: str | None = None
) -> OptionError:
    """Convert one of the failures in `error` to a one-sentence error. An unknown name takes precedence.

    `category` is "option" or "key". If `selected_option` is set, only its failures are considered.
    """
    failures = [
        failure for failure in error.errors() if selected_option is None or failure["loc"][:1] == (selected_option,)
    ]
    failure = min(failures, key=lambda failure: failure["type"] != "extra_forbidden")
    option_name = str(failure["loc"][0]) if failure["loc"] else ""
    is_top_level = len(failure["loc"]) == 1
    if failure["type"] == "extra_forbidden" and is_top_level:
        return OptionError(str(unknown_name(category, option_name, known_names)), option_name)
    if failure["type"] == "missing" and is_top_level:
        return OptionError(f"The {category} {option_name!r} is required.", option_name)
    if failure["type"] == "value_error":
        return OptionError(f"Invalid {category} {option_name!r}: {failure['ctx']['error']}", option_name)
    reason = failure["msg"].replace("Input should", "it should").replace("Field required", "a value is missing")
    input_repr = reprlib.repr(failure["input"])
    return OptionError(
        f"Invalid {category} {option_name!r}: {reason[0].lower()}{reason[1:]}, but got {input_repr}.", option_name
    )


def parse_table[Model: BaseModel](model: type[Model], table: object) -> Model:
    """Validate a table from a user's file with a pydantic model.

    Args:
        model: The table's schema.
        table: A dictionary. Its keys are case-insensitive.

    Returns:
        An instance of `model`.

    Raises:
        GameoptError: If `table` is invalid. The message is one sentence that names the key.
    """
    model_fields = model.model_fields
    if not isinstance(table, Mapping):
        raise GameoptError(f"Expected a table with the keys {', '.join(model_fields)}, not {reprlib.repr(table)}.")
    normalized_table = {key.lower() if key.lower() in model_fields else key: value for key, value in table.items()}
    try:
        return model.model_validate(normalized_table)
    except ValidationError as error:
        raise create_option_error(error, list(model_fields), "key") from None


@dataclass_transform(kw_only_default=True)
class Configurable:
    """The base class of problems and optimizers. Each annotated class attribute is a validated, read-only option."""

    _declarations: ClassVar[frozenset[str]] = frozenset()
    """The annotated attributes that describe the class, and are not options."""

    _overridable_properties: ClassVar[frozenset[str]] = frozenset()
    """The properties that a subclass may override with a constant."""

    def __init__(self, /, **options: object) -> None:
        model = _get_option_model(type(self))
        try:
            validated_options = model(**options)
        except ValidationError as error:
            raise create_option_error(error, list(model.model_fields), "option") from None
        self.__dict__.update(vars(validated_options))
        self.setup()

    def setup(self) -> None:
        """Validate combinations of options and derive attributes. The constructor calls this after setting options."""

    def __setattr__(self, name: str, value: object) -> None:
        # Attributes that `setup` derived from an option would not reflect its new value.
        if name[0] != "_" and name in self.__dict__ and name in self.option_fields():
            raise GameoptError(f"The option {name!r} is read-only. Use with_options({name}=...) for a copy.")
        object.__setattr__(self, name, value)

    @classmethod
    def option_fields(cls) -> dict[str, FieldInfo]:
        """Return the declarations of the options.

        Returns:
            By option name, a pydantic field with the type, the default and the description.
        """
        return dict(_get_option_model(cls).model_fields)

    @classmethod
    def get_option_error(cls, option: str, value: object) -> OptionError | None:
        """Validate `value` for `option` independently of the other options. Return the error, or None if valid."""
        try:
            _get_option_model(cls)(**{option: value})
        except ValidationError as error:
            if any(failure["loc"][:1] == (option,) for failure in error.errors()):
                return create_option_error(error, list(cls.option_fields()), "option", option)
        return None

    def _get_option_values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.option_fields()}

    @property
    def options(self) -> dict[str, Any]:
        """The value of every option, as JSON-serializable data."""
        option_model = _get_option_model(type(self)).model_construct(**self._get_option_values())
        return option_model.model_dump(mode="json", warnings=False, fallback=_to_serializable)

    def with_options(self, /, **changes: object) -> Self:
        """Create a copy in which some options have other values.

        Args:
            **changes: The new values, by option name.

        Returns:
            A new instance of the same class, with the same name.

        Raises:
            GameoptError: If an option is unknown or its value is invalid.
        """
        new_instance = type(self)(**{**self._get_option_values(), **changes})
        if "name" in self.__dict__:
            new_instance.__dict__["name"] = self.__dict__["name"]
        return new_instance

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={reprlib.repr(value)}" for name, value in self.options.items())
        return f"{type(self).__name__}({arguments})"


def _to_serializable(value: object) -> object:
    return value.tolist() if hasattr(value, "tolist") else repr(value)
