"""Put the models side by side, on one page that says which is better and why."""

import base64

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from matplotlib.figure import Figure

from nextword.corpus.normalized import ACCOUNT, Account
from nextword.project.files import atomic, write_bytes, write_text
from nextword.project.formats import read_record
from nextword.project.layout import METRICS, NORMALIZED, PACKAGE, REPORT_PAGE, TOKENS
from nextword.project.params import Params
from nextword.reporting import tables, verdict
from nextword.reporting.advice import advice, advice_on_labels
from nextword.reporting.charts import Charts, curve_table, render
from nextword.reporting.evidence import weigh
from nextword.reporting.label_sections import label_sections
from nextword.reporting.language_sections import language_sections
from nextword.reporting.lineage import with_ancestors_seen
from nextword.reporting.markdown import literal, markdown_table
from nextword.reporting.results import read_results
from nextword.reporting.translation_sections import translation_sections
from nextword.tokens.store import STORE
from nextword.tokens.vocabulary import Vocabulary

SECTIONS = {
    "language": language_sections,
    "classify": label_sections,
    "tag": label_sections,
    "translate": translation_sections,
}


def main(params: Params) -> None:
    """Only the page quotes the corpus. What goes to metrics/ is for git."""
    with STORE.open(TOKENS):
        vocabulary = Vocabulary.load(TOKENS)
    results, lineage = with_ancestors_seen(read_results(params), params.task)
    evidence, charts = weigh(results, vocabulary.rules), Charts(results)
    added = SECTIONS[params.task](charts, evidence, vocabulary)
    account, test = read_record(NORMALIZED / ACCOUNT, Account), evidence.test.whole
    headline, learning = verdict.headline(evidence), charts.learning()
    findings = verdict.findings(results, evidence, vocabulary.training_tokens) + lineage
    best = min(results.networks, key=lambda result: evidence.order.index(result.name))
    if not (evidence.objection or best.ancestry):  # the advice is for a model trained from scratch
        is_language = params.task == "language"
        findings.append(advice(best) if is_language else advice_on_labels(best, params.task))
    findings += added.findings
    for_git = {
        "comparison": tables.comparison(results, evidence),
        "unseen": tables.unseen(evidence),
        "seeds": tables.seeds(results.networks),
    }
    _write_page(
        added.template,
        **for_git | added.values,
        params=params,
        headline=headline,
        findings=findings,
        test=test,
        vocabulary=vocabulary,
        colours=charts.colours,
        settings=tables.settings(results.networks, params.task),
        pairs=tables.pairs(evidence),
        account=account.lines,
        examples=tables.examples(account, vocabulary),
        bars=charts.overview(test, None),
        learning=learning,
        gradient_norm=charts.gradient_norm(),
        clipping=charts.clipping(),
    )
    first, *others = map(markdown_table, filter(None, [*for_git.values(), added.table]))
    points = "".join(f"- {literal(line)}\n" for line in findings)
    summary = "\n".join([f"{literal(headline)}\n", first, points, *others])
    write_text(METRICS / "comparison.md", summary)
    curves = curve_table(results.networks)
    write_text(METRICS / "curves.csv", curves.to_csv(index=False, lineterminator="\n"))
    pictures = {"curves.png": learning, "overview.png": charts.overview(test, added.explanation)}
    for name, figure in pictures.items():
        write_bytes(METRICS / name, render(figure, "png"))
    print(f"{summary}\nThe whole report is {REPORT_PAGE}")


def _write_page(template: str, **values: object) -> None:
    loader = FileSystemLoader(PACKAGE / "reporting")
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    pages.filters["image"] = _embedded
    with atomic(REPORT_PAGE.parent) as scratch:
        scratch.mkdir()
        page = pages.get_template(template).render(values)
        (scratch / REPORT_PAGE.name).write_bytes(page.encode())


def _embedded(figure: Figure) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(render(figure, 'svg')).decode()}"
