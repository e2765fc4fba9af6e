"""Access to the report items of the built-in problems."""


def find_table(items, name):
    """Return the only table among `items` that is called `name`."""
    (table,) = [item for item in items if getattr(item, "name", "") == name and hasattr(item, "rows")]
    return table


def list_report_items(problem, result):
    """Return the items of all sections that `problem` adds to the report of `result`."""
    return [item for section in problem.report_sections(result) for item in section.parts]
