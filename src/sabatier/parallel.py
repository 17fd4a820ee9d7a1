"""Independent tasks, run side by side."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")


def run_tasks(
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    workers: int | None = None,
    address: str | None = None,
) -> Iterator[Result]:
    """Yield `function(task)` in order, from warm single-threaded workers (default: one a core)."""
    import joblib

    run = joblib.Parallel(n_jobs=workers or -1, return_as="generator")
    return run(joblib.delayed(function)(task) for task in tasks)
