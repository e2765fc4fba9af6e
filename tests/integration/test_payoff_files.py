"""Payoff tables are read from files and arguments in every unambiguous format."""

from pathlib import Path

import numpy as np
import pytest

import gameopt
from gameopt.cli.options import parse_value
from gameopt.games import get_game


def write_game_file(text, name="game.csv"):
    Path(name).write_bytes(text.encode())
    return name


@pytest.mark.parametrize(
    "text",
    [
        "3,0.5\n5,1",
        "\ufeff3;0,5\r\n\r\n5;1\r\n;\r\n",
        ",C,D\nC,3,0.5\nD,5,1\n",
        "Game 2 of 3;;\n;;\n;C;D\nC;3;0,5\n;;\nD;5;1\n",
        "Year,2024\nme\\you,C,D\nC,3,0.5\nD,5,1\n",
        "C\tD\n3\t0.5\n5\t1\n",
        "C,3,0.5\nD,5,1\n",
        ",d,c\nC,0.5,3\nD,1,5\n",
        ",0,1\n0,3,0.5\n1,5,1\n",
        "A title\n3 0.5\n5 1\n",
        '"(3, 3)","(0.5, 5)"\n"(5, 0.5)","(1, 1)"\n',
        ",C,D\nC,(3,3),(0.5,5)\nD,(5,0.5),(1,1)\n",
        ";C;D\nC;3, 3;0,5, 5\nD;5, 0,5;1, 1\n",
        ",,\n,3,0.5\n,5,1\n",
        "```csv\n3,0.5\n5,1\n```\n",
        "| 1\\2 | C | D |\n|---|---|---|\n| C | 3, 3 | 0.5, 5 |\n| D | 5, 0.5 | 1, 1 |\n",
        "NA,3,0.5\nEU,5,1\n",
        "bid,10,20\nU,(3,3),(0.5,5)\nD,(5,0.5),(1,1)\n",
        "6/2,1/2\n5,1\n",
        "(3,3) (1/2,5)\n(5,1/2) (1,1)\n",
        "(3;3),(0.5;5)\n(5;0.5),(1;1)\n",
        "3,0.5\n5,1\n\n3,5\n0.5,1\n",
        "3,0.5\n5,1\n# The column player\n3,5\n0.5,1\n",
        "Player 1\n,C,D\nC,3,0.5\nD,5,1\nPlayer 2\n,d,c\nd,1,0.5\nc,5,3\n",
        ",1,2\n1,3,0.5\n2,5,1\n\n,1,2\n1,3,5\n2,0.5,1\n",
        "price,20,10\n10,0.5,3\n20,1,5\n",
        "sep=;\n#note\n3;0,5\n# 7;7\n5;1\n",
    ],
)
def test_payoff_table_format_is_read(text):
    assert get_game(write_game_file(text)).payoffs.tolist() == [[[3, 0.5], [5, 1]], [[3, 5], [0.5, 1]]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("3,0\n5\n", "line 2: this row has 1 of the 2"),
        ("1,2,3\n4,5\n6,7,8\n", "line 2"),
        (",C,D\nC,3,x\nD,5,1\n", "line 2: 'x' is not a number"),
        ("3,,1\n1,2,3\n4,5,6\n", "line 1: a number is missing"),
        ("x,0\n5,1\n", "line 1"),
        ("1,2,3\n4,5,6\n", "must be square"),
        ("3,3;0,5\n5,0;1,1\n", "pair of payoffs or a decimal"),
        ("3,nan\n5,1\n", "not a number"),
        ("words\n", "no table"),
        ("\tA\tB\nA\t3,2\t0,0\nB\t0,0\t2,3\n", r"line 2: '3,2' could be a pair .* Write \(3, 2\)"),
        ('"7,2","1,4"\n"3,9","2,3"\n', "pair of payoffs or a decimal"),
        ("3/3,1/4\n4/1,2/2\n", "pair of payoffs or a fraction"),
        ("1 1/2,2\n3,4\n", "line 1: '1 1/2' is not a number"),
        ("½,⅓\n2,3\n3,5\n", "line 1: '½' is not a number"),
        ("1/0,2\n3,4\n", "line 1: '1/0' is not a number"),
        ("5%,6%,7%\n1,2,3\n4,5,6\n", "line 1: '5%' is not a number"),
        ("1,2,3,4\n5,6,7,8\n\n1,2,3,4\n5,6,7,8\n", "line 4: a second table could start here"),
        ("1,2,,3,4\n" * 4, "could be two tables"),
        ("1,2\n3,4\nSecond\n1,2\n", "tables of 2×2, 1×2"),
        ("1,2,3\n4,5,6\n7,8,9\n1,2,3\n4,5,6\n7,8,9\n", "6 rows of 3 payoffs"),
        (",L,R\nU,1,2\nD,3,4\n", "L, R differ from U, D"),
        (",L,R\nU,1,2\nD,3,4\n\n,U,D\nL,1,2\nR,3,4\n", "row player's actions as rows"),
        (",L,R\nU,(1,2)\nD,(3,4),(5,6)\n", "line 2"),
        (",L,R\nU,,\nD,(3,4),(5,6)\n", "line 2: this row has no payoffs"),
        (",L,R\nU,(3,4),(5,6)\nD,,\n", "line 3: this row has no payoffs"),
        (",L,M,R\nU,(3,4),(5,6)\n", "line 1: this header does not name the 2 columns"),
        ("(1,2),3\n(3,4),(5,6)\n", "one payoff and others a pair"),
        ('"Title\n1,2\n3,4\n', "quotation mark before 'Title"),
        ("1,250.5\t2,500.5\n3,100.5\t4,200.5\n", "line 1: '1,250.5' is not a number"),
    ],
)
def test_invalid_or_ambiguous_table_is_rejected(text, message):
    with pytest.raises(gameopt.GameoptError, match=message):
        get_game(write_game_file(text))


@pytest.mark.parametrize("seed", range(40))
def test_random_game_round_trips_in_every_layout(seed):
    rng = np.random.default_rng(seed)
    payoffs = rng.integers(-40, 40, (2, *rng.integers(2, 6, 2))) / 4
    separator = rng.choice(list(",;\t|"))
    has_labels = rng.integers(2)
    title = rng.choice(["", "Game 2 of 3\n\n"])

    def format_table(cells):
        rows = [[f"r{index}"] * has_labels + row for index, row in enumerate(cells)]
        header = ["", *(f"c{index}" for index in range(len(cells[0])))]
        return "".join(separator.join(row) + "\n" for row in [header] * has_labels + rows)

    pair_table = format_table(
        [[f"({a}, {b})" for a, b in zip(*rows, strict=True)] for rows in zip(*payoffs, strict=True)]
    )
    separate_tables = "Column player\n".join(format_table(table.astype(str).tolist()) for table in payoffs)
    for text in (pair_table, separate_tables):
        assert get_game(write_game_file(title + text)).payoffs.tolist() == payoffs.tolist()


def test_fractions_and_signed_pairs_are_not_split():
    assert get_game(write_game_file("1/2,1/3,1/4\n2/3,3,0\n3/4,5,1\n")).payoffs[0, 0].tolist() == [1 / 2, 1 / 3, 1 / 4]
    assert get_game(write_game_file("1,-1\t-1,1\n")).payoffs.tolist() == [[[1, -1]], [[-1, 1]]]
    assert get_game(write_game_file('payoffs = [["1/3", 0.1], [5, "-1"]]', "g.toml")).payoffs[0].tolist() == [
        [1 / 3, 0.1],
        [5, -1],
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("labels", [("coopérer", "trahir"), ("€", "ñ"), ("ÄÖÜ", "×")])
def test_text_encoding_is_detected(encoding, labels):
    Path("game.csv").write_bytes(";{0};{1}\r\n{0};3;0\r\n{1};5;1\r\n".format(*labels).encode(encoding))
    assert get_game("game.csv").actions == (labels, labels)


@pytest.mark.parametrize("name", ["game.xlsx", "game.XLS", "game.ods", "renamed.csv"])
def test_workbook_error_suggests_csv(name):
    with pytest.raises(gameopt.GameoptError, match=r"workbook.* as CSV"):
        get_game(write_game_file("PK\3\4\x14\0\0\0", name))


@pytest.mark.parametrize(
    "text", ["[[(3,3),(1/2,5)],[(5,.5),(1,1)]]", "[[3, 1/2], [+5, 1]]", "[[[3,0.5],[5,1]],[[3,5],[0.5,1]]]"]
)
def test_inline_table_is_parsed(text):
    assert get_game(parse_value(text)).payoffs.tolist() == [[[3, 0.5], [5, 1]], [[3, 5], [0.5, 1]]]


@pytest.mark.parametrize(
    ("game", "message"),
    [
        ([[(3, 3), (0, 5)], [(5, 0), (1, 1)]], "Tuples could be pairs"),
        ({"row": [1, 2], "column": [3, 4]}, "one table per player"),
        ({"payoffs": [[1]], "Payoffs": [[2]]}, "case-insensitive and must be unique"),
        ([["3,2"]], "payoff '3,2' is ambiguous"),
    ],
)
def test_ambiguous_python_value_is_rejected(game, message):
    with pytest.raises(gameopt.GameoptError, match=message):
        get_game(game)


@pytest.mark.parametrize("unit", [1e-20, 1, 1e7])
def test_commands_print_the_game_and_its_payoffs_in_any_unit(cli, unit):
    table = str([[3 * unit, 0], [5 * unit, unit]])
    summary = "Game: 2 players, 2x2 actions, symmetric, general-sum."
    output = cli("nash", table).out
    assert summary in output and f"{unit:g}, {unit:g}" in output
    assert summary in cli("nash", table, "--json").err
    output = cli("learn", table, "always:2", "always:2", "--rounds=10").out
    assert summary in output and f" {unit:g} " in output
    zero_sum_payoffs = np.array([[0, -1, 0.7], [1, 0, -0.3], [-0.7, 0.3, 0]]) * unit
    output = cli("nash", str(zero_sum_payoffs.tolist())).out
    assert "3x3 actions, symmetric, zero-sum" in output and " 0, 0 " in output


def test_action_labels_are_read_from_csv_and_toml():
    assert get_game(write_game_file("Title;;\n;Jagd;Hase\nJagd;4;1\nHase;3;2")).actions == (("Jagd", "Hase"),) * 2
    game = get_game(
        write_game_file('Row = [[1, 2, 3]]\ncolumn = [[4, 5, 6]]\ncolumn_actions = ["a", "b", "c"]', "game.toml")
    )
    assert (game.shape, game.actions[1]) == ((1, 3), ("a", "b", "c"))
    assert (get_game(game.describe()).payoffs == game.payoffs).all()
    with pytest.raises(gameopt.GameoptError, match="Did you mean 'payoffs'"):
        get_game(write_game_file("payofs = [[1]]", "game.toml"))


@pytest.mark.parametrize("labels", [("2", "3"), ("2", "1"), ("schön", 'a "b"')])
def test_nfg_labels_are_preserved(labels):
    pytest.importorskip("pygambit")
    actions = " ".join('"' + label.replace('"', r"\"") + '"' for label in labels)
    text = f'NFG 1 R "é" {{ "2" "1" }} {{ {{ {actions} }} {{ {actions} }} }}\n""\n1 5 0 2 3 2 1 7\n'
    Path("game.nfg").write_text(text, encoding="utf-8")
    game = get_game("game.nfg")
    assert game.actions == (labels, labels)
    assert game.payoffs.tolist() == [[[1, 3], [0, 1]], [[5, 2], [2, 7]]]
