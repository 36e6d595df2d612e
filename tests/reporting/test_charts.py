from itertools import combinations

import numpy as np
import pytest
from matplotlib.colors import to_rgb

from nextword.analysis.findings import Analysis, Memory
from nextword.evaluation.bootstrap import Bootstrap
from nextword.evaluation.held_out import Evaluation
from nextword.evaluation.metrics import PERPLEXITY
from nextword.reporting.charts import Charts, new_figure
from nextword.reporting.language_charts import LanguageCharts
from nextword.reporting.results import NetworkResult, Result, Results
from nextword.training.record import CurvePoint, TrainingRecord

from support import small_run, texts_of

TEXTS = texts_of([[4, 5, 6, 7]] * 200)


def made_up_charts(names):
    def network(name, level):
        curve = [
            CurvePoint(
                step=step,
                epoch=step / 5,
                train_perplexity=level * (1 + 3 / step),
                gradient_norm=level / 100 + 1 / step,
                clipped=10 / level / step,
                valid_perplexity=None if step % 5 else level * (1 + 2 / step),
            )
            for step in range(1, 16)
        ]
        memory = Memory(
            targets=10,
            perplexity={words: level * (1 + 1 / words) for words in (1, 2, 4, 8, 16, 32)},
            gradient=[np.exp(-back * level / 400) for back in range(32)],
        )
        analyses[name] = Analysis.model_construct(memory=memory)
        training = TrainingRecord.model_construct(curve=curve)
        return NetworkResult(name, None, scored(level), training, small_run(), None)

    def scored(level):
        losses = np.log(level) + random.normal(0, 0.5, TEXTS.size)
        return Evaluation(None, {"loss": losses, "targets": losses**0}, losses)

    random, analyses = np.random.default_rng(0), {}
    networks = [network(name, random.uniform(60, 160)) for name in names]
    charts = Charts(Results(Result("ngram", None, scored(170), None), networks))
    return charts, LanguageCharts(charts, analyses, "word")


def figures(charts, own):
    test = Bootstrap.of(PERPLEXITY, {each.name: each.test.sums for each in charts.results.all})
    return {
        "overview": charts.overview(test, own.memory),
        "perplexities": charts.overview(test, None),
        "by_frequency": own.by_frequency(10 ** (np.arange(TEXTS.size) % 4)),
        "memory": own.memory(new_figure()),
        "gradient_reach": own.gradient_reach(),
        "learning": charts.learning(),
        "gradient_norm": charts.gradient_norm(),
        "clipping": charts.clipping(),
    }


@pytest.mark.filterwarnings("error")  # matplotlib only warns when a layout collapses
@pytest.mark.parametrize("stem", ["lstm", "lstm_with_three_layers_highway_and_much_dropout_seed"])
def test_with_20_models_every_chart_keeps_its_room_and_no_name_is_covered(stem):
    names = [f"{stem}{number}" for number in range(20)]
    for title, figure in figures(*made_up_charts(names)).items():
        figure.draw_without_rendering()
        plots = [axes.get_window_extent() for axes in figure.axes]
        assert all(min(plot.size) > 2.2 * figure.dpi for plot in plots), title
        texts = [text for axes in figure.axes for text in axes.get_yticklabels()]
        texts += [text for legend in figure.legends for text in legend.get_texts()]
        assert {text.get_text() for text in texts} >= set(names), title
        boxes = [text.get_window_extent() for text in texts if text.get_text() in names]
        assert not any(a.overlaps(b) for a, b in combinations(boxes + plots, 2)), title
        assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_no_two_of_20_models_look_alike():
    charts, own = made_up_charts([f"m{number}" for number in range(20)])
    for one, other in combinations(charts.colours.values(), 2):
        assert np.linalg.norm(np.subtract(to_rgb(one), to_rgb(other))) > 0.2
    lines = own.memory(new_figure()).axes[0].get_legend_handles_labels()[0]
    assert len({(line.get_linestyle(), line.get_marker()) for line in lines}) == 20  # in grey, too
