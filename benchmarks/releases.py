"""Retint beside another installed Retint, the peer. Each function is a part of the run."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from material import Material
from measuring import Cost, Row, faster, process, race, within

_MOST_MEGABYTES = 300


def alone(material: Material) -> Iterator[Row]:
    """The peer is given a saved model, because 0.1.0 cannot colorize without references."""
    model = material.folder / "peer.retint"
    process(material.peer, "train", material.references(), "-o", model)

    def both(source: Path, output: str, rounds: int) -> list[Cost]:
        words = "colorize", source, *material.output(output)
        ours, theirs = (material.retint, *words), (material.peer, *words, "--model", model)
        return race(partial(process, *ours), partial(process, *theirs), rounds=rounds)

    ours, theirs = both(material.photo(0.5, "grey"), "out.jpg", material.rounds + 1)
    many = both(material.photos(0.5, 48, "grey"), "alone", material.rounds)
    yield faster("colorize alone, 48 photos of 0.5 MP, beside the peer with a saved model", *many, 2.5)
    yield faster("the same, one photo", ours, theirs, 1.3)
    memory = f"{ours.megabytes:.0f} MB", f"{theirs.megabytes:.0f} MB"
    yield Row("its memory", *memory, "", f"< {_MOST_MEGABYTES} MB", ours.megabytes < _MOST_MEGABYTES)


def references(material: Material) -> Iterator[Row]:
    words = "colorize", material.photos(0.3, 8, "grey"), "--like", material.references(), *material.output("steered")
    costs = race(
        partial(process, material.retint, *words), partial(process, material.peer, *words), rounds=material.rounds
    )
    yield faster("colorize, 15 references and 8 photos, nothing cached, beside the peer", *costs, 2)


def library(material: Material) -> Iterator[Row]:
    """One photo is colorized from a library with an empty cache, and then again."""
    photos = material.photos(0.3, material.library_size)
    words = "colorize", material.photo(0.3, "grey"), "--like", photos, *material.output()
    with tempfile.TemporaryDirectory() as cache:
        ours, again = (process(material.retint, *words, environment={"RETINT_CACHE": cache}) for _ in range(2))
    remark = f"in {ours.megabytes:.0f} MB; a second run takes {again.seconds:.1f} s"
    what = f"indexing a library of {material.library_size:,} for one photo ({remark}), beside the peer"
    yield faster(what, ours, process(material.peer, *words), 2)


def first_run(material: Material) -> Iterator[Row]:
    """Numba's cache is empty, as after installing. The backbone's weights are already there."""
    unsteered = "colorize", material.photo(0.3, "grey"), *material.output()
    steered = *unsteered, "--like", material.photos(0.3, 6)

    def first(program: object, words: tuple[object, ...]) -> Cost:
        with tempfile.TemporaryDirectory() as compiled:
            return process(program, *words, environment={"NUMBA_CACHE_DIR": compiled})

    ours, theirs = first(material.retint, steered), first(material.peer, steered)
    yield faster("the first colorize after installing, with references, beside the peer's", ours, theirs, 1)
    yield faster("the same, but Retint colorizes alone", first(material.retint, unsteered), theirs, 1)
    yield within("the first colorize after installing, with references", ours.seconds, 20)


PARTS = alone, references, library, first_run
