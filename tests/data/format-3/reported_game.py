"""A game that is not installed, so that only game-parts.json holds its report section."""

import gameopt
from gameopt.report import Picture, Section, Shown, Table
from gameopt.toolkit import new_figure


class Reported(gameopt.Problem):
    space = gameopt.Bits(4)
    objectives = [gameopt.maximize("ones")]

    def score(self, X):
        return X.sum(axis=1)

    def report_sections(self, result):
        table = Table("Stored caption", ["label", "count"], [["stored cell", Shown(4, "four ones")]], "counts")
        picture = Picture("blank", new_figure(1, 1)[0], "Stored figure")
        return [Section("own", "Stored section", ["Stored paragraph.", table, picture])]
