"""A function's parameters and result, between JSON and their annotated types."""

import inspect
from collections.abc import Callable, Collection
from functools import partial
from inspect import Parameter
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

from pydantic import ConfigDict, Field, PydanticUserError, TypeAdapter, ValidationError, create_model
from pydantic_core import to_json, to_jsonable_python

from agent_reach.contracts.envelope import Reply
from agent_reach.contracts.model import problems
from agent_reach.contracts.schema import Schema, fields_of, types_of
from agent_reach.contracts.user import User
from agent_reach.contracts.values import as_json
from agent_reach.gateway.functions import docstrings
from agent_reach.gateway.functions.schemas import admit_typed_dicts, schema_of
from agent_reach.gateway.tool import Call, ToolError, as_output

_KEY = "idempotency_key"
_ANY: TypeAdapter[Any] = TypeAdapter(Any)


class Signature:
    def __init__(self, function: Callable[..., Any], declared: Collection[str]) -> None:
        """`declared` are the arguments that the tool's file names. Raises `ValueError`."""
        self._function = function
        inner = _annotated(function)
        try:
            parameters = inspect.signature(function).parameters.values()
            self._hints = get_type_hints(inner, include_extras=True)
            for hint in self._hints.values():
                admit_typed_dicts(hint)
            self.takes_any = any(each.kind is Parameter.VAR_KEYWORD for each in parameters)
            self._named = [p for p in parameters if p.kind not in (Parameter.VAR_KEYWORD, Parameter.VAR_POSITIONAL)]
            self._users = {p.name for p in self._named if _options(self._hints.get(p.name)) in ([User], [User, None])}
            self._asked = [p for p in self._named if p.name != _KEY and p.name not in self._users]
            self._model = self._arguments_model()
            inputs = schema_of(self._model, "validation")
            self._read_result()
        except (NameError, TypeError, PydanticUserError) as error:
            cause = str(error).partition("\n")[0].partition(". ")[0]
            raise ValueError(f"its annotations give no schema ({cause}); use types that JSON can hold") from None
        docstring = inspect.getdoc(inner) or ""
        self.description = docstrings.summary(docstring)
        self._whole = _only_record(inputs, declared) if len(self._asked) == 1 and not self.takes_any else None
        inputs = inputs["properties"][self._whole] if self._whole else inputs
        fields = fields_of(inputs)
        for name, text in docstrings.described(docstring, fields).items():
            fields[name] = {"description": text} | fields[name]
        self.inputs: Schema = {"type": "object", "properties": fields, "required": inputs.get("required", [])}

    def _arguments_model(self) -> TypeAdapter[Any]:
        """Its fields go by aliases, since a parameter may be called `schema` or `_id`."""
        fields: dict[str, Any] = {
            f"p{index}": (
                Annotated[self._hints.get(each.name, Any), Field(validation_alias=each.name)],
                ... if each.default is Parameter.empty else each.default,
            )
            for index, each in enumerate(self._asked)
        }
        return TypeAdapter(create_model("Arguments", __config__=ConfigDict(extra="ignore"), **fields))

    def _read_result(self) -> None:
        options = _options(self._hints.get("return", Any))
        kinds = [kind for kind in options if kind not in (None, Reply)]
        self.may_find_nothing = None in options and bool(kinds)
        self.outputs: Schema | None = None
        self._key: str | None = None
        if kinds and Any not in kinds:
            either: Any = Union[tuple(kinds)]  # noqa: UP007 - made at run time
            result = schema_of(TypeAdapter(either), "serialization")
            if (types := types_of(result)) and "object" not in types:
                self._key = "items" if types == {"array"} else "value"
                self.outputs = {"type": "object", "properties": {self._key: result}, "required": [self._key]}
            elif fields_of(result):
                self.outputs = {key: value for key, value in result.items() if key not in ("title", "description")}

    def bound(self, call: Call) -> Callable[[], Any]:
        """The function with its arguments. Pydantic runs the user's validators, which may raise anything."""
        try:
            typed = self._model.validate_json(to_json({self._whole: call.arguments} if self._whole else call.arguments))
        except ValidationError as error:
            raise ToolError(f"invalid arguments: {'; '.join(problems(error)[:3])}", fault="request") from None
        values = {each.name: getattr(typed, f"p{index}") for index, each in enumerate(self._asked)}
        for name in self._users:
            if call.user is None and None not in _options(self._hints[name]):
                raise ToolError("it acts for a user, and this request has none; pass `user`", fault="request")
            values[name] = call.user
        if any(each.name == _KEY for each in self._named):
            values[_KEY] = call.idempotency_key
        if self.takes_any:
            values = as_json(call.arguments) | values
        positional = [values.pop(each.name) for each in self._named if each.kind is Parameter.POSITIONAL_ONLY]
        return partial(self._function, *positional, **values)

    def output(self, returned: Any) -> dict[str, Any]:
        """Raises `ValueError`."""
        plain = _ANY.dump_python(returned, by_alias=True)
        try:
            value = as_json(plain)
        except ValueError:  # a key may be a date
            value = as_json(to_jsonable_python(returned))
        if value is None:
            return {}
        return {self._key: value} if self._key else as_output(value)


def _annotated(function: Any) -> Any:
    while isinstance(function, partial):
        function = function.func
    function = inspect.unwrap(function)
    if inspect.isclass(function) or not callable(function):
        raise ValueError("it is not a function; name one")
    inner = function if inspect.isroutine(function) else type(function).__call__
    if inspect.isgeneratorfunction(inner) or inspect.isasyncgenfunction(inner):
        raise ValueError("it is a generator; return a list")
    return inner


def _options(hint: Any) -> list[Any]:
    """The members of a union, with `None` last."""
    members = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    return [*(each for each in members if each is not NoneType), *([None] if NoneType in members else [])]


def _only_record(inputs: Schema, declared: Collection[str]) -> str | None:
    """A lone parameter that is a record: its fields are then the tool's arguments, where the planner can fill them."""
    [(name, field)] = fields_of(inputs).items()
    is_record = field.get("type") == "object" and fields_of(field) and name in inputs.get("required", ())
    return name if is_record and (name not in declared or name in fields_of(field)) else None
