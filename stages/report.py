"""Put the models side by side, on one page that says which is better and why."""

from nextword.project.layout import REPORT_PAGE
from nextword.project.params import Params
from nextword.project.stage import run_stage
from nextword.reporting.report import write_report


def main(params: Params) -> None:
    print(f"{write_report(params)}\nThe whole report is {REPORT_PAGE}")


if __name__ == "__main__":
    run_stage(main)
