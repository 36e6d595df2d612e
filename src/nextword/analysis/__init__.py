"""Why a model scores as it does: a baseline to beat, its memory, its mixtures and its writing."""
