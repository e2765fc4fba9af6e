"""Point labels are unambiguous, and do not overlap."""

from itertools import combinations

import numpy as np
import pytest

from gameopt.toolkit import label_points, new_figure


@pytest.mark.parametrize("seed", range(6))
def test_label_is_nearest_its_point_or_has_leader_line(seed):
    rng = np.random.default_rng(seed)
    points = np.vstack([rng.random((14, 2)), 0.5 + 0.03 * rng.standard_normal((7, 2))]) * [400, 0.01]
    points[-1] = points[-2]
    figure, ax = new_figure(6.4, 5.2)
    ax.plot(*points.T, "D")
    label_points(ax, points, ["strategy"[: rng.integers(3, 9)] + f"-{index}" for index in range(len(points))])
    figure.canvas.draw()
    figure.set_size_inches(6 + seed / 2, 5)  # The labels must follow a later resize.
    figure.canvas.draw()
    anchors = ax.transData.transform(points)
    boxes = [text.get_window_extent() for text in ax.texts]
    leader_lines = [ax.transData.transform(segment) for segment in ax.collections[0].get_segments()]

    def compute_distance(box, anchor):
        return np.linalg.norm(np.clip(anchor, box.p0, box.p1) - anchor)

    for index, box in enumerate(boxes):
        anchor_distance = compute_distance(box, anchors[index])
        other_distances = [compute_distance(box, anchor) for anchor in np.delete(anchors, index, 0)]
        has_leader_line = any(
            np.allclose(start, anchors[index]) and compute_distance(box, end) < 4 for start, end in leader_lines
        )
        assert has_leader_line or 1.5 * anchor_distance < min(other_distances)
    assert len(leader_lines) < len(points) and not any(a.overlaps(b) for a, b in combinations(boxes, 2))
