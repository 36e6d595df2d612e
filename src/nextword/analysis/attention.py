"""Where a translator looks as it writes one validation text."""

import numpy as np

from nextword.analysis.findings import AttentionMap
from nextword.tasks.translating import Translating
from nextword.tokens.pair_store import Pairs

TOKENS, MOST_TOKENS = 16, 48  # what reads well in a chart, and what fits at all


def map_attention(translating: Translating, valid: Pairs) -> AttentionMap:
    """The text is chosen by its length alone, so that it is the same for every model."""
    text = valid.table["text"][int(np.abs(valid.lengths - TOKENS).argmin())].as_py()
    copying, (translation,) = translating.copying, translating.translate([text])
    source = copying.read(text)
    ids = copying.target_ids(translation, source)[:MOST_TOKENS]
    weights = translating.attention(source, ids)[:, :MOST_TOKENS].astype(float).round(3)
    return AttentionMap(
        source=copying.source.decode(source.ids[:MOST_TOKENS]),
        written=copying.target.decode(ids),
        weights=weights.tolist() if translating.network.architecture.attention else [],
    )
