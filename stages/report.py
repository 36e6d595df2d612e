"""Put the models side by side: one table, one chart and their samples."""

from nextword.project.files import write_text
from nextword.project.layout import METRICS, REPORT
from nextword.project.params import Params
from nextword.project.stage import run_stage
from nextword.reporting.curves import curve_table, draw_curves
from nextword.reporting.results import read_results
from nextword.reporting.tables import comparison_table, samples_page


def main(params: Params) -> None:
    results = read_results(params)
    table, curves = comparison_table(results), curve_table(results)
    write_text(METRICS / "comparison.md", table)
    write_text(METRICS / "curves.csv", curves.to_csv(index=False, lineterminator="\n"))
    draw_curves(curves, METRICS / "curves.png")
    write_text(REPORT / "samples.md", samples_page(results))
    print(table, end="")


if __name__ == "__main__":
    run_stage(main)
