"""Which runs each of the STAN paper's tables needs."""

from papers.stan_runs import Pair, Run

TABLE_PAIRS = [
    Pair("math", "physics", "choice"),
    Pair("history", "geography", "choice"),
    Pair("math", "physics", "blank"),
    Pair("history", "geography", "blank"),
]
ABLATION_PAIRS = TABLE_PAIRS[:2]
# Three targets with four sources each, so that similarity can be judged with the target held fixed.
SIMILARITY_PAIRS = [
    Pair(source, target)
    for target, sources in {
        "physics": ("math", "chemistry", "geography", "history"),
        "geography": ("history", "biology", "physics", "math"),
        "chemistry": ("physics", "biology", "math", "history"),
    }.items()
    for source in sources
]
NAEP = Pair("history", "economics", "choice", "naep")

REFERENCES = ("constant", "length", "default")
BASELINES = ("lstm", "acnn", "bert", "dann", "adda", "dan", "jan", "cdan", "mdd")
TABLE_METHODS = (*REFERENCES, *BASELINES, "stan")
# Rows 1 to 7 of Table V.
ABLATIONS = ("stimulus-only", "task-only", "unadapted", "no-task", "no-sampler", "no-repl", "stan")
SIMILARITY_METHODS = ("constant", "stan")
NAEP_METHODS = (*REFERENCES, "lstm", "dann", "unadapted", "stan")
REPEATED, SEEDS = ("stan", "dann", "lstm"), (0, 1, 2)


def seeds_of(pair: Pair, method: str) -> tuple[int, ...]:
    return SEEDS if method in REPEATED and pair in (*TABLE_PAIRS, NAEP) else SEEDS[:1]


def queue(full: bool) -> list[Run]:
    """Every table's first seed, then the other seeds, then a few runs that show what shrinking cost."""
    tables = [
        (TABLE_PAIRS, TABLE_METHODS),
        (ABLATION_PAIRS, (*ABLATIONS, "printed")),
        ([NAEP], NAEP_METHODS),
        (SIMILARITY_PAIRS, SIMILARITY_METHODS),
    ]
    runs = [
        Run(pair, method, seed, full)
        for pairs, methods in tables
        for pair in pairs
        for method in methods
        for seed in seeds_of(pair, method)
    ]
    unshrunk = [Run(pair, method, full=True) for pair in ABLATION_PAIRS for method in REPEATED]
    return [*dict.fromkeys(sorted(runs, key=lambda run: run.seed) + unshrunk)]
