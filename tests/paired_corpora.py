"""A made-up language with another order of words, for translators to learn."""

import random

from support import sentences

TINY = {"cell": "lstm", "embedding": 32, "units": 48, "epochs": 10, "dropout": 0, "device": "cpu"}
TINY |= {"batch_tokens": 320, "learning_rate": 0.012, "mixed_precision": False}


def foreign(text):
    """Each word is spelled backwards, and a noun comes before its adjective."""
    words = [word if word.istitle() else word[::-1] for word in text.split()]
    words[1:3] = words[2:0:-1]
    return " ".join(words)


def pairs(count, seed=0):
    """One in four has a name that never recurs."""
    choice, found = random.Random(seed).choice, []
    for number, text in enumerate(sentences(count, seed)):
        name = "".join(choice("bdfgjkqvxz") + choice("aiou") for _ in range(4)).title()
        text += f" with {name}" * (number % 4 == 0)
        found.append((foreign(text), text))
    return found


def write_parallel(folder, rows, name="corpus", end="\n"):
    folder.mkdir(parents=True, exist_ok=True)
    for ending, side in zip(("xx", "en"), zip(*rows, strict=True), strict=True):
        (folder / f"{name}.{ending}").write_bytes("".join(f"{t}{end}" for t in side).encode())
    return folder
