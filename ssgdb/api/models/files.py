"""Where a model's files come from, and where what is made of them is kept."""

import hashlib
import os
import shutil
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ssgdb.api.errors import ModelError, cause
from ssgdb.api.runtime import progress

FOLDER_VARIABLE = "SSGDB_MODELS"
RETRY_AFTER_S = 300
"""How long a failure stands: a batch of videos doesn't wait once each, and a server does try again."""

_failures: dict[Path, tuple[float, str]] = {}


@dataclass(frozen=True)
class Model:
    """Files of a repository on the Hugging Face hub, at one commit. `files` gives each one's SHA-256."""

    repository: str
    commit: str
    files: Mapping[str, str]


def converted(model: Model, name: str, convert: Callable[[Path, Path], None]) -> Path:
    """The folder that `convert(source, target)` filled from the model's files, made on first use.

    `name` must change whenever the result would. Once the folder is there, neither the network nor the
    model's own files are needed. Of several processes, one converts while the others wait for it.
    """
    return derived(model, name, lambda target: convert(_source(model), target))


def derived(model: Model, name: str, fill: Callable[[Path], None]) -> Path:
    """As `converted`, for what needs none of the model's own files, such as its outputs for fixed inputs."""
    from platformdirs import user_cache_path

    kept = user_cache_path("ssgdb") / "models" / f"{model.repository.replace('/', '--')}-{model.commit[:12]}"
    target = kept / name
    if target.is_dir():
        return target
    retry_at, message = _failures.get(target, (0.0, ""))
    if time.monotonic() < retry_at:
        raise ModelError(message)
    try:
        with _turn(kept / f"{name}.lock"):
            if not target.is_dir():
                _fill(target, fill)
    except Exception as error:
        named = f"model {model.repository}: "
        message = named + cause(error).removeprefix(named)
        _failures[target] = (time.monotonic() + RETRY_AFTER_S, message)
        raise ModelError(message) from error
    return target


@contextmanager
def _turn(path: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path)
    while not lock.is_locked:
        try:
            lock.acquire(timeout=1)
        except Timeout:
            progress()
    try:
        yield
    finally:
        lock.release()


def _fill(target: Path, fill: Callable[[Path], None]) -> None:
    """The folder appears whole or not at all, even if the power fails."""
    draft = target.with_name(f"{target.name}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    fill(draft)
    for path in filter(Path.is_file, draft.rglob("*")):
        with path.open("rb") as file:
            os.fsync(file.fileno())
    draft.rename(target)


def _source(model: Model) -> Path:
    """The folder of the model's own files. Other weights would give vectors that mix with stored ones."""
    named = os.environ.get(FOLDER_VARIABLE)
    folder = Path(named).expanduser() / model.repository if named else _download(model)
    for name, digest in model.files.items():
        if not (folder / name).is_file():
            raise ModelError(f"{folder / name} is missing; {_fetching(model, folder)}")
        with (folder / name).open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != digest:
                raise ModelError(
                    f"{(folder / name).resolve()} is damaged or of another version; "
                    f"delete it, then {_fetching(model, folder)}"
                )
    return folder


def _fetching(model: Model, folder: Path | str) -> str:
    wanted = f"{model.repository} {' '.join(model.files)} --revision {model.commit}"
    return f"fetch it with `hf download {wanted} --local-dir {folder}`"


def _download(model: Model) -> Path:
    import huggingface_hub as hub
    from huggingface_hub.utils.tqdm import tqdm

    class Bar(tqdm):
        def update(self, n: float | None = 1) -> Any:
            progress()
            return super().update(n)

    try:
        for name in model.files:
            path = hub.try_to_load_from_cache(model.repository, name, revision=model.commit)
            if not isinstance(path, str):
                # A download retries for half a minute before it admits that there is no network.
                hub.get_hf_file_metadata(hub.hf_hub_url(model.repository, name, revision=model.commit))
                path = hub.hf_hub_download(model.repository, name, revision=model.commit, tqdm_class=Bar)
            folder = Path(path).parents[name.count("/")]
    except Exception as error:
        raise ModelError(
            f"can't be downloaded ({cause(error)}); try again with a network, or elsewhere "
            f"{_fetching(model, f'DIR/{model.repository}')} and set {FOLDER_VARIABLE}=DIR"
        ) from error
    return folder
