"""What to change for a better model, judged by how much better it does on the text it learnt."""

from nextword.reporting.results import NetworkResult
from nextword.training.record import spell_seconds

# The training loss as a share of the validation loss. Well-tuned long runs lie between these.
OVERFITTED, HELD_BACK = 0.72, 0.9
LEARNT_BY_HEART = 0.5
MUCH_DROPOUT = 0.2
MANY_EPOCHS = 12  # past these, ten times the effort gains only a few per cent
MORE_EFFORT = 10


def advice(result: NetworkResult) -> str:
    fit, run = result.fit, result.run
    losses = f"{fit.train:.2f} on training text and {fit.valid:.2f} on validation text"
    knobs = f"dropout (now {run.dropout:g}) and weight_decay (now {run.weight_decay:g})"
    # Heavy dropout can make later epochs worse too, but it leaves no gap between the losses.
    if fit.train < (HELD_BACK if fit.stopped_improving else OVERFITTED) * fit.valid:
        verdict = f"more regularisation would help, and more training would not. Raise {knobs}"
    elif fit.train > HELD_BACK * fit.valid and run.dropout >= MUCH_DROPOUT:
        verdict = (
            f"more training would help, or less regularisation. Raise epochs, or lower {knobs}"
        )
    else:
        verdict = "more training would help, and more regularisation would not. "
        if run.epochs >= MANY_EPOCHS:
            verdict = "more training would help only a little, and more text much more. "
        verdict += _to_train_longer(result)
    return f"{result.name}'s loss is {losses}, so {verdict}."


def advice_on_labels(result: NetworkResult, task: str) -> str:
    """A network can learn labels by heart and still gain from more epochs, so the gap says less."""
    fit = result.fit
    losses = f"{fit.train:.2f} on training text and {fit.valid:.2f} on validation text"
    if fit.train < LEARNT_BY_HEART * fit.valid:
        more = "pairs" if task == "translate" else "labelled texts"
        verdict = f"more {more} would help more than more training"
    else:
        verdict = f"more training would help. {_to_train_longer(result)}"
    return f"{result.name}'s loss is {losses}, so {verdict}."


def _to_train_longer(result: NetworkResult) -> str:
    run, training = result.run, result.training
    if "epochs" in training.left_to_auto and not run.max_minutes:
        time = spell_seconds(MORE_EFFORT * training.seconds)
        return f"With train.effort {MORE_EFFORT * run.effort:g} it would train for about {time}"
    return f"Raise {'max_minutes and ' * bool(run.max_minutes)}epochs"
