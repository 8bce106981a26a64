"""Each operator is declared once. SQL builders, validation and the reference page follow."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

Kind = Literal[
    "signal", "signals", "number", "numbers", "count", "field", "classes", "choice", "text"
]
Kernel = TypeVar("Kernel", bound=Callable[..., Any])

LARGEST_NUMBER = 1e15


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: Kind
    meaning: str
    default: Any = None
    required: bool = False
    low: float = -LARGEST_NUMBER
    high: float = LARGEST_NUMBER
    choices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Operator:
    name: str
    meaning: str
    parameters: tuple[Parameter, ...]
    kernel: Callable[..., Any]
    is_shorthand: bool  # Then the kernel gives the rule that it stands for.

    @property
    def variadic(self) -> bool:
        """Whether SQL takes the only parameter's items as separate arguments."""
        return len(self.parameters) == 1 and self.parameters[0].kind in ("signals", "classes")


OPERATORS: dict[str, Operator] = {}


def operator(*parameters: Parameter, is_shorthand: bool = False) -> Callable[[Kernel], Kernel]:
    """Register a kernel under its name, with its docstring as the meaning."""

    def register(kernel: Kernel) -> Kernel:
        meaning = " ".join((kernel.__doc__ or "").split())
        name = kernel.__name__.rstrip("_")
        OPERATORS[name] = Operator(name, meaning, parameters, kernel, is_shorthand)
        return kernel

    return register


def shorthand(*parameters: Parameter) -> Callable[[Kernel], Kernel]:
    """Register a function that writes an operator in terms of others."""
    return operator(*parameters, is_shorthand=True)
