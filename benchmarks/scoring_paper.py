"""Rerun the scoring paper's experiments on ADS and Mohler. An interrupted run goes on where it stopped."""

from papers import page
from papers.scoring_figures import Figures
from papers.scoring_runs import queue, result
from papers.scoring_tables import plots, tables

if __name__ == "__main__":
    chosen = page.arguments(__doc__)
    page.run_all(queue(chosen.full), result)
    figures = Figures(chosen.full)
    page.publish(tables(figures), plots(figures), chosen.write)
