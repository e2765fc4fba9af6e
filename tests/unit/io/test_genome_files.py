"""Genome files are read in every unambiguous format, and errors name the line."""

from pathlib import Path

import pytest

import gameopt
from tests.support.problems import STYLES, TwoTargets

GENOME_A = "CDDCCD"
GENOME_B = "DDDDCC"


def read_genome_text(text, problem=None):
    Path("genomes.csv").write_bytes(text.encode())
    return gameopt.read_genomes(problem or gameopt.get_problem("ipd", memory=1), "genomes.csv").tolist()


@pytest.mark.parametrize(
    "text",
    [
        f"{GENOME_A}\n{GENOME_B}",
        f"\ufeff{GENOME_A.lower()}\r\n\r\n111100\r\n",
        f"genome,own,opponent\n{GENOME_A},1.5,2\n{GENOME_B},3,4\n",
        f"My best, so far;;\n;;\nOwn;Genome;Opponent\n1,5;{GENOME_A};2\n;;\n3;{GENOME_B};4\n",
        f"# a comment\nfirst\t{GENOME_A}\nsecond\t{GENOME_B}\n",
        "0,1,1,0,0,1\n1,1,1,1,0,0\n",
        f"#,genome\n1,{GENOME_A}\n#note\n# 2,{GENOME_A}\n3,{GENOME_B}\n",
        f"1,{GENOME_A},0.25\n2,{GENOME_B},101\n",
        f'Run,3\nname,genome\n"two\nlines",{GENOME_A},a remark\nb,{GENOME_B}\n',
        "CDD CCD\nDDD DCC\n",
        "C D D C C D\nD D D D C C\n",
        f'Results of 2 runs\n"{GENOME_A}"\n"{GENOME_B}"\n',
    ],
)
def test_bit_file_format_is_read(text):
    assert read_genome_text(text) == [[symbol == "D" for symbol in genome] for genome in (GENOME_A, GENOME_B)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{GENOME_A}\n\nCDDCC\n", "line 3: .* 6 bits, but this one has 5"),
        (f"CDXCCD\n{GENOME_A}\n", "line 1: .* has 'X'"),
        (f"genome,own\n{GENOME_A},1\n,2\n", "line 3"),
        (f"name,genome\n#1,{GENOME_A}\nbest,{GENOME_B}\n", "line 2: this could be data or a comment"),
        (f"#{GENOME_A}\n{GENOME_B}\n", "line 1: this could be data or a comment"),
        (f"{GENOME_A},{GENOME_B}\n", "several cells could be the genome"),
        (f"genome,genome\n{GENOME_A},{GENOME_B}\n", "same name"),
        ("1,CDDCC\n", "this one has 5"),
        (f"1.1E+05\n{GENOME_A}\n", "line 1"),
        (f"CXXCCD\n{GENOME_A}\n", "line 1"),
        (f'"first,{GENOME_A}\nsecond",{GENOME_B}\n', "quotation mark before 'first"),
        ("\n\n", "empty"),
        ("just words\n", "no genome"),
    ],
)
def test_invalid_bit_file_error_names_the_line(text, message):
    with pytest.raises(gameopt.GameoptError, match=message):
        read_genome_text(text)


@pytest.mark.parametrize(
    "text",
    ["0.5,1,-2,3\n", "Title\n0,5;1;-2;3\n", "score,x4,x3,x2,X1\n9,3,-2,1,0.5\n", "5e-1 1 -2 3\n", "1/2,1,-2,3\n"],
)
def test_real_valued_genome_file_is_read(text):
    assert read_genome_text(text, TwoTargets()) == [[0.5, 1, -2, 3]]


def test_out_of_range_and_ambiguous_reals_are_rejected():
    with pytest.raises(gameopt.GameoptError, match=r"line 2: Gene 4 is 4, which is outside -2 to 3"):
        read_genome_text("0,0,0,0\n0,0,0,4\n", TwoTargets())
    with pytest.raises(gameopt.GameoptError, match="decimal or thousands"):
        read_genome_text("1,000\t0\t0\t0\n", TwoTargets())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x1,x2,x3,x4\n0,5,1,2,1\n", "line 2: this row has 5 cells, and the header 4"),
        ("x1,x2,x4,score\n0,1,2,1\n", "line 1: the header has no column 'x3'"),
        (",a,b,c\n0,1,2,1\n", "line 1: the header has no column"),
        ("a,b,c,1\n0,1,2,1\n", "line 1: 'a' is not a number"),
    ],
)
def test_misaligned_columns_are_rejected(text, message):
    with pytest.raises(gameopt.GameoptError, match=message):
        read_genome_text(text, TwoTargets())


def test_spreadsheet_error_value_is_not_a_comment(tmp_path):
    (tmp_path / "genes.csv").write_text("# A comment\n0.1,0.2\n#DIV/0!,0.4\n0.5,0.6\n")
    with pytest.raises(gameopt.GameoptError, match="line 3: '#DIV/0!' is not a number"):
        gameopt.read_genomes(gameopt.Reals(2), tmp_path / "genes.csv")


def test_choice_values_ignore_case_and_number_format(tmp_path):
    path = tmp_path / "a.csv"
    mixed_space = gameopt.Mixed(style=gameopt.Choice(STYLES), rate=gameopt.Choice([0.5, 1.0]))
    path.write_text("Tit for tat\nbold\n")
    assert gameopt.read_genomes(gameopt.Choice(STYLES), path).tolist() == [[1], [0]]
    path.write_text("My picks\nRate;Style\n0,5;BOLD\n1;-shy\n")
    assert gameopt.read_genomes(mixed_space, path).tolist() == [[0, 0], [2, 1]]
    path.write_text("bolt,1\nbold,1\n")
    with pytest.raises(gameopt.GameoptError, match=r"line 1.*'bold'"):
        gameopt.read_genomes(mixed_space, path)


def test_legacy_underscores_in_choice_values_are_read():
    Path("front.csv").write_text("x1,gain\na_b,1\n_a,2\n")
    assert gameopt.read_genomes(gameopt.Choice(["#a", "a;b"]), "front.csv").tolist() == [[1], [0]]


def test_summary_row_is_rejected():
    Path("genomes.csv").write_text("name,x1,x2\na,0,1\nb,1,0\nMean,0.5,0.5\n")
    with pytest.raises(gameopt.GameoptError, match=r"line 4: .* summary"):
        gameopt.read_genomes(gameopt.Reals(2), "genomes.csv")
