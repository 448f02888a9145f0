"""The games. Each is one object that knows its columns, its summary and its trace lines."""

from regretlab.catalogue.cell import Cell
from regretlab.games.adversarial import Adversarial
from regretlab.games.base import Game
from regretlab.games.best_arm import BestArm, FixedBudget
from regretlab.games.experts import Experts
from regretlab.games.stochastic import StochasticGame
from regretlab.store.manifest import CellRecord

GAMES = {
    game.name: game
    for game in (StochasticGame(), Adversarial(), Experts(), BestArm(), FixedBudget())
}


def game_of(cell: Cell | CellRecord) -> Game:
    return GAMES[cell.game]
