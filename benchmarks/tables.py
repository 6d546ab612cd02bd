"""Printing Markdown tables, a row at a time."""


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_head(title: str, *columns: str) -> None:
    print(f"\n## {title}\n")
    print_row(*columns)
    print_row(*["---"] * len(columns))
