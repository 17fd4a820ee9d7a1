"""Messages and progress bars. They go to standard error, which keeps results pipeable."""

from collections.abc import Iterable

from rich.console import Console

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(message: str) -> None:
    console.print(message)


def track[Item](
    items: Iterable[Item], description: str, total: int | None = None
) -> Iterable[Item]:
    """Iterate with a progress bar, on a terminal only."""
    if not console.is_terminal:
        return items
    from rich.progress import track as bar

    return bar(items, description, total=total, console=console, transient=True)
