from .catalogue import GameOption as GameOption
from .catalogue import get_game as get_game
from .equilibria import Equilibrium as Equilibrium
from .equilibria import support_enumeration as support_enumeration
from .matrix import MatrixGame as MatrixGame
