from snakemake.utils import min_version

min_version("9.27")


configfile: f"{workflow.basedir}/workflow/config/paper.yaml"


report: "workflow/report/workflow.rst"


# A figure's way, with Figure 2 as the example:
#   config        the entry `figure2` names a data set, a width and three sample sizes
#   data.smk      bundled_table checks Abalone against its pinned hash
#   train.smk     train makes one pair of risk curves for each sample size
#   figures.smk   figure_table stacks them, draw plots that table, and publish copies both to
#                 figures/figure2.csv, .png and .pdf
include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/claims.smk"


rule all:
    """Every figure, and the ledger of claims."""
    default_target: True
    input:
        published(*FIGURES),
        rules.claims.input,


rule paper:
    """The paper's figures, and the one for ridge regression."""
    input:
        published("figure2", "figure4", "figure5", "figure6", "figure7", "figure8", "figure_krr"),


rule lecture:
    """The companion figures."""
    input:
        published(*LECTURE),


# Each figure is a target of its own, as in `snakemake figure2`.
for name in FIGURES:

    rule:
        name:
            name
        input:
            published(name),
