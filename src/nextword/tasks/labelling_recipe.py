from nextword.project.params import Run


def choose_labelling_recipe(task, entry, store):
    d = dict(
        embedding=96,
        units=128,
        dropout=0.3,
        epochs=10,
        seq_len=128,
        batch_tokens=768,
        learning_rate=0.005,
        weight_decay=0.1,
    )
    return Run(**{k: d[k] if v == "auto" and k in d else v for k, v in entry.model_dump().items()})
