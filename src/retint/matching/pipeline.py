"""From pictures to a map: every stage of a match."""

import numpy as np

from retint.colormap.paper import PaperOptions, fit_paper
from retint.colormap.regression import MapPrior, fit_map
from retint.core.blas import serial_blas
from retint.core.threads import parallel_map
from retint.matching.gallery import Gallery, shortlist_couples, shortlist_pools
from retint.matching.masked_object import map_masked_object
from retint.matching.optimal_transport import Basis
from retint.matching.patches import ScenePatches
from retint.matching.result import Match
from retint.matching.same_scene import PAIR_COUNT, by_lightness, draw_pairs, even_pairs, register_images, same_areas
from retint.matching.scenes import bake_look, estimate_look, find_toning

_PAPER_PAIRS = 4 * PAIR_COUNT
_WHOLE_SOURCES = 3
"""A longer series is thinned to the patches of this many pictures."""


@serial_blas()
def learn_match(
    sources: Gallery, references: Gallery, paper: PaperOptions | None, keep_lightness: bool, seed: int
) -> Match:
    """One map for all the sources. Those that register with a reference decide it, if any do."""
    rng, space = np.random.default_rng(seed), sources.pictures[0].space

    couples = shortlist_couples(sources, references)
    attempts = parallel_map(lambda at: register_images(sources.image(at[0]), references.image(at[1])), couples)
    registered = [each for each in attempts if each]
    ours, theirs = shortlist_pools(sources, references)
    first = next((reference for (_, reference), found in zip(couples, attempts, strict=True) if found), theirs[0])

    if paper:
        overlays = [each.overlay for each in registered] or [
            same_areas(sources.image(i), references.image(j), rng) for i in ours for j in theirs
        ]
        pairs = even_pairs(overlays, _PAPER_PAIRS, rng)
        paper_map = fit_paper(pairs, paper, registered=bool(registered))
        match = Match(
            paper_map, "registered" if registered else "areas", len(paper_map.objects.means), pairs[::10], first
        )

    elif registered:
        varied, pairs = draw_pairs(registered, rng)
        object_map = fit_map(varied, MapPrior(), rng)
        match = Match(object_map, "registered", len(object_map.objects.means), pairs, first)

    elif sources.image(ours[0]).masked and references.image(first).masked:
        marked, wanted = [sources.image(i) for i in ours], [references.image(j) for j in theirs]
        pairs = even_pairs([by_lightness(marked[0], wanted[0], rng)], PAIR_COUNT // 3, rng)
        match = Match(map_masked_object(marked, wanted, space, rng), "masks", 1, pairs, first)

    else:
        backbone = references.backbone
        basis: Basis = "features" if backbone else "colors"
        source = ScenePatches.joined(parallel_map(lambda i: sources.patches(i, backbone), ours))
        source = source[:: -(-len(ours) // _WHOLE_SOURCES)]
        described = parallel_map(lambda j: references.patches(j, backbone), theirs)
        reference = ScenePatches.joined(described)
        look, objects = estimate_look(source, reference, basis, rng)
        table = bake_look(look, find_toning(reference, rng), space)
        cells = {j: patches.cells for j, patches in zip(theirs, described, strict=True)}
        match = Match(table, basis, len(objects), objects=objects, source_cells=source.cells, reference_cells=cells)

    return match.keeping_lightness(space) if keep_lightness else match
