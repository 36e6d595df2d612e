"""Git refs that make `dvc metrics diff rnn gru` work.

DVC compares revisions, not files. So each model gets a tiny commit of its own, outside the
project's history, that holds its metrics. Refs of this kind are not pushed, nor listed as tags.
"""

import os
import subprocess

import yaml

from nextword.project.layout import outputs_of

NAMESPACE = "nextword"
# Fixed, so that the same metrics give the same commit and the user needs no git identity.
IDENTITY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in {"NAME": "nextword", "EMAIL": "", "DATE": "@0 +0000"}.items()
}
RESERVED = {NAMESPACE, *"head heads tags remotes notes stash bisect replace exps workspace".split()}


def git(*arguments: str, stdin: bytes = b"", anonymous: bool = False) -> str:
    done = subprocess.run(
        ["git", *arguments],
        input=stdin,
        capture_output=True,
        env=os.environ | (IDENTITY if anonymous else {}),
        check=False,
    )
    if done.returncode:
        raise OSError(f"git {arguments[0]} failed: {done.stderr.decode(errors='replace')}")
    return done.stdout.decode(errors="replace").strip()


def git_answer(*arguments: str) -> str:
    """What git says, or nothing where there is no git, no repository or no commit yet."""
    try:
        return git(*arguments)
    except OSError:
        return ""


def refresh_refs(names: list[str]) -> None:
    """Point `nextword/NAME`, and `NAME` if it is free, at each model's current metrics."""
    if not git_answer("rev-parse", "--git-dir"):
        return
    listed = git("for-each-ref", "--format=%(refname) %(objectname)").splitlines()
    refs = dict(line.split(" ") for line in listed)
    prefix = f"refs/{NAMESPACE}/"
    ours = {ref: commit for ref, commit in refs.items() if ref.startswith(prefix)}
    for ref, commit in list(ours.items()):
        if refs.get(short := f"refs/{ref.removeprefix(prefix)}") == commit:
            ours[short] = commit
    # `refs/gru` would win over a branch or tag `gru`, and over a remote's branch of that name.
    taken = RESERVED | {
        part.lower() for ref in refs.keys() - ours.keys() for part in _short_names(ref)
    }
    wanted = {}
    for name in names:
        wanted[prefix + name] = _commit_metrics(name)
        if name.lower() in taken:
            print(f"{name} is taken in git, so compare that model as {NAMESPACE}/{name}")
        else:
            wanted[f"refs/{name}"] = wanted[prefix + name]
    changes = [f"delete {ref}\n" for ref in ours.keys() - wanted.keys()]
    changes += [f"update {ref} {commit}\n" for ref, commit in wanted.items()]
    git("update-ref", "--stdin", stdin="".join(changes).encode(), anonymous=True)


def _short_names(ref: str) -> list[str]:
    parts = ref.split("/")
    return [parts[1], "/".join(parts[2:]), parts[-1] if parts[1] == "remotes" else ""]


def _commit_metrics(name: str) -> str:
    files = {
        "dvc.yaml": yaml.safe_dump({"metrics": ["metrics.json"]}).encode(),
        "metrics.json": outputs_of(name).metrics.read_bytes(),
    }
    entries = "".join(
        f"100644 blob {git('hash-object', '-w', '--stdin', stdin=content)}\t{file}\n"
        for file, content in files.items()
    )
    tree = git("mktree", stdin=entries.encode())
    # A project may lie in a folder of its repository, and DVC looks for the files there.
    for folder in reversed(git("rev-parse", "--show-prefix").split("/")[:-1]):
        tree = git("mktree", stdin=f"040000 tree {tree}\t{folder}\n".encode())
    return git("commit-tree", "--no-gpg-sign", "-m", f"Metrics of {name}", tree, anonymous=True)
