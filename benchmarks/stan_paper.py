"""Rerun the STAN paper's experiments on CJEval and NAEP. An interrupted run goes on where it stopped."""

from papers import page, stan_plan
from papers.stan_figures import Figures
from papers.stan_plots import plots
from papers.stan_runs import result
from papers.stan_tables import tables

if __name__ == "__main__":
    chosen = page.arguments(__doc__)
    page.run_all(stan_plan.queue(chosen.full), result)
    figures = Figures(chosen.full)
    page.publish(tables(figures), plots(figures), chosen.write)
