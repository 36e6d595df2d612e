"""Every task, by the name that params.yaml and a model's folder give it."""

from nextword.tasks.labelling import CLASSIFY, TAG
from nextword.tasks.language import LANGUAGE
from nextword.tasks.translation import TRANSLATE

TASKS = {task.name: task for task in (LANGUAGE, CLASSIFY, TAG, TRANSLATE)}
