from snakemake.utils import min_version

min_version("9.27")


configfile: f"{workflow.basedir}/workflow/config/paper.yaml"


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/figures.smk"


rule all:
    """Every figure, and the ledger of claims."""
    default_target: True
    input:
        targets(PLAN.figures),
        rules.claims_table.output,


rule paper:
    """Figures 2 and 4 to 8, and the ridge regression figure."""
    input:
        targets(PLAN.group("Paper")),


rule lecture:
    """The four companion figures."""
    input:
        targets(PLAN.group("Lecture")),
