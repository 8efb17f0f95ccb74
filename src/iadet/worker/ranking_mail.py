"""The mailbox's two messages about the order."""

from dataclasses import dataclass

from iadet.selection.messages import Ranking, Wish
from iadet.worker.mailbox import Mailbox


@dataclass(frozen=True)
class RankingMail:
    mailbox: Mailbox

    def wish(self) -> Wish:
        return self.mailbox._read("wish.json", Wish) or Wish()

    def set_wish(self, wish: Wish) -> None:
        self.mailbox._write("wish.json", wish)

    def ranking(self, wish: Wish) -> Ranking:
        """The worker's answer. One made for another order or example gives no picks."""
        found = self.mailbox._read("ranking.json", Ranking) or Ranking(wish)
        if (found.wish.order, found.wish.like) != (wish.order, wish.like):
            found.picks, found.problem = [], None
        return found

    def set_ranking(self, ranking: Ranking) -> None:
        self.mailbox._write("ranking.json", ranking)
