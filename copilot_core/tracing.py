"""Array code for one robot, turned into plain Python arithmetic.

A control step is some thousand NumPy calls on a few numbers each, and the calls cost far more than
the arithmetic. So the step is run once on symbols, and what it does to them is written down as one
straight function. That works for any code that keeps the rule of `arrays.py`: it does not branch
on values.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any, ParamSpec, TypeVar, cast

import numpy as np

P = ParamSpec("P")
T = TypeVar("T")

_DEEPEST = 12  # nested expressions in one line, which keeps well within the parser's limit
_FORMS = {  # by NumPy's names
    "add": "{0} + {1}",
    "subtract": "{0} - {1}",
    "multiply": "{0} * {1}",
    "divide": "{0} / {1}",
    "remainder": "{0} % {1}",
    "power": "pow({0}, {1})",
    "square": "{0} * {0}",
    "negative": "-{0}",
    "absolute": "abs({0})",
    "minimum": "{0} if {0} < {1} else {1}",
    "maximum": "{0} if {0} > {1} else {1}",
    "less": "{0} < {1}",
    "less_equal": "{0} <= {1}",
    "greater": "{0} > {1}",
    "greater_equal": "{0} >= {1}",
    "equal": "{0} == {1}",
    "bitwise_and": "{0} and {1}",
    "bitwise_or": "{0} or {1}",
    "invert": "not {0}",
    "arctan2": "atan2({0}, {1})",
    "where": "{1} if {0} else {2}",
} | {name: name + "({0})" for name in ("sqrt", "sin", "cos", "exp", "isfinite")}


class _Symbol:
    """A number that is not known until the function is called."""

    def __init__(self, known: dict[Any, "_Symbol"], form: str, *operands: Any) -> None:
        self.known, self.form, self.operands = known, form, operands
        self.name = f"v{len(known)}"
        known[form, *operands] = self

    def __bool__(self) -> bool:
        raise TypeError("code that is traced must not branch on values")


def _apply(operation: str, *operands: Any) -> Any:
    """Return the result as a number where that is known already, and else as a symbol."""
    values = [each if isinstance(each, _Symbol) else float(each) for each in operands]
    symbols, form = [each for each in values if isinstance(each, _Symbol)], _FORMS[operation]
    if not symbols:
        return eval(form.format(*(f"({value})" for value in values)), dict(vars(math)))
    match operation, *values:
        case ("multiply" | "bitwise_and", 0, _) | ("multiply" | "bitwise_and", _, 0):
            return 0.0
        case ("multiply", 1, other) | ("multiply" | "divide", other, 1):
            return other
        case ("add", 0, other) | ("add" | "subtract", other, 0):
            return other
        case ("where", float(chosen), first, second):
            return first if chosen else second
    known = symbols[0].known
    return known[key] if (key := (form, *values)) in known else _Symbol(known, form, *values)


def _each(operation: str, *arrays: Any) -> "_Symbols":
    function = np.frompyfunc(lambda *values: _apply(operation, *values), len(arrays), 1)
    return np.asarray(function(*map(np.asarray, arrays)), object).view(_Symbols)


class _Symbols(np.ndarray):
    """An array of symbols and numbers."""

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if method != "__call__" or options:
            return NotImplemented
        if ufunc is not np.matmul:
            return _each(ufunc.__name__, *inputs)
        left, right = map(np.asarray, inputs)
        columns = range(left.shape[-1])
        return sum(_each("multiply", left[..., [k]], right[..., [k], :]) for k in columns)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        if function is np.where:
            return _each("where", *args)
        result = super().__array_function__(function, types, args, options)
        return result.view(_Symbols) if isinstance(result, np.ndarray) else result


def traced(function: Callable[P, T], *examples: Any) -> Callable[P, T]:
    """Return a faster `function`, for arguments with the shapes of `examples`.

    Arguments and results are arrays, floats, None, or tuples of those. Masks come back as 0 and 1.
    Bind any other argument beforehand, with `functools.partial`. Whatever involves NaN or an
    infinity is left to `function` itself.
    """
    known: dict[Any, _Symbol] = {}
    lines: list[str] = []

    def as_symbols(value: Any, source: str) -> Any:
        if isinstance(value, tuple):
            fields = [as_symbols(field, f"{source}[{i}]") for i, field in enumerate(value)]
            return type(value)(*fields) if hasattr(value, "_fields") else tuple(fields)
        if value is None:
            return None
        symbols = [_Symbol(known, "", source, i) for i in range(np.size(value))]
        numbers = f"asarray({source}).ravel().tolist()"
        lines.append(f"{', '.join(symbol.name for symbol in symbols)}, = numbers = {numbers}")
        lines.append("int(sum(numbers))")  # which raises on NaN and infinity
        return np.array(symbols, object).reshape(np.shape(value)).view(_Symbols)

    results: list[Any] = []
    names: dict[str, Any] = vars(math) | {"asarray": np.asarray}
    kinds = count()

    def as_source(value: Any) -> str:
        if isinstance(value, tuple):
            fields = "".join(f"{as_source(field)}, " for field in value)
            names[kind := f"kind{next(kinds)}"] = getattr(value, "_make", tuple)
            return f"{kind}(({fields}))"
        if value is None:
            return "None"
        first = len(results)
        results.extend(np.asarray(value, object).flat)
        return f"out[{first}:{len(results)}].reshape({np.shape(value)})"

    returned = as_source(cast(Any, function)(*as_symbols(examples, "given")))
    lines += [*_statements(known, results), f"return {returned}"]
    exec("def fast(given):\n    " + "\n    ".join(lines), names)
    fast = names["fast"]

    def run(*given: Any) -> Any:
        try:
            return fast(given)
        except (ArithmeticError, ValueError):
            return cast(Any, function)(*given)

    return cast(Callable[P, T], run)


def _statements(known: dict[Any, _Symbol], results: list[Any]) -> Iterator[str]:
    """Yield the lines that set `out` to the results. What is used only once gets no line."""
    uses = Counter(result for result in results if isinstance(result, _Symbol))
    for symbol in reversed(known.values()):
        for i, operand in enumerate(symbol.operands if uses[symbol] else ()):
            if isinstance(operand, _Symbol):
                uses[operand] += symbol.form.count(f"{{{i}}}")

    nested: dict[_Symbol, tuple[str, int]] = {}

    def text(value: Any) -> tuple[str, int]:
        if isinstance(value, _Symbol):
            return nested.get(value, (value.name, 0))
        return f"({float(value)})", 0

    for symbol in known.values():
        if uses[symbol] and symbol.form:
            texts, depths = zip(*map(text, symbol.operands), strict=True)
            expression = symbol.form.format(*texts)
            if uses[symbol] == 1 and max(depths) < _DEEPEST:
                nested[symbol] = f"({expression})", max(depths) + 1
            else:
                yield f"{symbol.name} = {expression}"
    yield f"out = asarray([{', '.join(text(result)[0] for result in results)}], float)"
