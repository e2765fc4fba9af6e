"""Format tables as LaTeX. The output requires the packages booktabs and graphicx. Widths are in characters."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from textwrap import wrap

from gameopt.report.tables import Table

MAX_FLOAT_LINES = 40
"""The maximum height of a float, including its caption and header. A page of the article class has 45 lines."""
MIN_BODY_LINES = 10
TEXT_WIDTH = 70
MAX_TABLE_WIDTH = 100
"""A table of this width is scaled to about 70%. Further columns continue in another float."""
MAX_CELL_WIDTH = 45
MAX_HEADING_WIDTH = 14
MAX_WORD_WIDTH = 24
COLUMN_SEPARATOR_WIDTH = 3
TABLES_PER_PAGE_BREAK = 4
_COMMANDS = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", '"': "''", "`": r"\`{}"},
    **{"–": "--", "−": "$-$", "±": r"$\pm$", "×": r"$\times$", "≤": r"$\le$", "…": r"\dots{}", "ß": r"\ss{}"},
    **{"≥": r"$\ge$", "→": r"$\to$", "β": r"$\beta$", "—": "---", "’": "'", "“": "``", "”": "''"},
}
_SUPPORTED_ACCENTS = {"\u0300", "\u0301", "\u0302", "\u0303", "\u0308"}


def _replace_unsupported_character(character: str) -> str:
    """Return `character`, or its code point as text if it would make pdflatex fail."""
    base_character, *accents = list(unicodedata.normalize("NFD", character))
    has_supported_accents = not accents or (set(accents) <= _SUPPORTED_ACCENTS and character <= "ÿ")
    is_supported = character in _COMMANDS or (
        base_character.isascii() and base_character.isprintable() and has_supported_accents
    )
    return character if is_supported else f"(U+{ord(character):04X})"


def _escape_line(line: str) -> str:
    separated_line = re.sub(r"(?<=[-',])(?=[-',])", "\0", line)  # This prevents ligatures, such as a dash from "--".
    return "".join(_COMMANDS.get(character, character) for character in separated_line).replace("\0", r"\/")


def _wrap_text(text: str, max_width: int) -> list[str]:
    """Return `text` as at least one line of at most `max_width` characters, all of which pdflatex supports."""
    supported_text = "".join(map(_replace_unsupported_character, " ".join(text.split())))
    return wrap(supported_text, max_width, break_on_hyphens=False) or [""]


def _format_caption(text: str) -> str:
    """Escape `text`, and allow line breaks within long words such as paths."""
    return " ".join(r"\allowbreak{}".join(map(_escape_line, _wrap_text(word, MAX_WORD_WIDTH))) for word in text.split())


def _group_columns(column_widths: Sequence[int]) -> list[list[int]]:
    """Group column indices so that their `column_widths` fit `MAX_TABLE_WIDTH`. Each group starts with column 0."""
    column_groups = [[0]]
    for column in range(1, len(column_widths)):
        group_width = sum(column_widths[index] + COLUMN_SEPARATOR_WIDTH for index in (*column_groups[-1], column))
        if group_width > MAX_TABLE_WIDTH and len(column_groups[-1]) > 1:
            column_groups.append([0])
        column_groups[-1].append(column)
    return column_groups


def _format_row(wrapped_cells: Sequence[list[str]], column_indices: Sequence[int]) -> list[str]:
    """Return the LaTeX source lines of the `wrapped_cells` at `column_indices`, padded to equal line counts."""
    lines = zip_longest(*(wrapped_cells[column] for column in column_indices), fillvalue="")
    return [" & ".join(map(_escape_line, line)) + r" \\" for line in lines]


def _generate_floats(table: Table) -> Iterator[list[str]]:
    """Yield the source lines of each float that `table` is split into."""
    rows = [[_wrap_text(cell, MAX_CELL_WIDTH) for cell in row] for row in table.cells()]
    header = [_wrap_text(heading, MAX_HEADING_WIDTH) for heading in table.header]
    column_widths = [max(len(line) for cell in column for line in cell) for column in zip(header, *rows, strict=True)]
    is_numeric = table.numeric_columns()
    caption = table.caption
    for column_indices in _group_columns(column_widths):
        header_lines = [*_format_row(header, column_indices), r"\midrule"] if any(table.header) else []
        body_lines = [line for row in rows for line in _format_row(row, column_indices)]
        max_body_lines = max(MAX_FLOAT_LINES - len(_wrap_text(caption, TEXT_WIDTH)) - len(header_lines), MIN_BODY_LINES)
        alignment = "".join("r" if is_numeric[column] else "l" for column in column_indices)
        for start_index in range(0, len(body_lines), max_body_lines):
            yield [
                r"\begin{table}[htbp]",
                r"\centering\sloppy",
                rf"\caption{{{_format_caption(caption)}}}",
                r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
                rf"\begin{{tabular}}{{{alignment}}}",
                r"\toprule",
                *header_lines,
                *body_lines[start_index : start_index + max_body_lines],
                r"\bottomrule",
                r"\end{tabular}}",
                r"\end{table}",
            ]
            caption = "The previous table, continued."


def format_latex_table(table: Table) -> str:
    """Format `table` as floats that each fit on a page. Long cells wrap, and excess rows and columns get new floats."""
    float_sources = ["\n".join(lines) + "\n" for lines in _generate_floats(table)]
    return "\\clearpage\n".join(float_sources)  # LaTeX's queue of pending floats is limited.


def format_latex_document(file_stems: Sequence[str]) -> str:
    """Return a LaTeX document that inputs the table files with these `file_stems`."""
    preamble = [r"\documentclass{article}", r"\usepackage{booktabs,graphicx}", r"\begin{document}", r"\mbox{}"]
    input_commands = [
        rf"\input{{{stem}}}" + (r"\clearpage" if table_number % TABLES_PER_PAGE_BREAK == 0 else "")
        for table_number, stem in enumerate(file_stems, 1)
    ]
    return "\n".join([*preamble, *input_commands, r"\end{document}", ""])
