"""Draws so many charts of the size and kind that a report has: three series with bands."""

import io
import sys

import matplotlib

matplotlib.use("Agg")
from matplotlib import pyplot

USERS: list[int] = [1, 2, 4, 8, 16, 32]

for _ in range(int(sys.argv[1])):
    figure, axes = pyplot.subplots(figsize=(9, 5), dpi=200)
    for series in (1, 2, 3):
        values: list[float] = [100 * users**0.8 / series for users in USERS]
        axes.plot(USERS, values, marker="o", label=f"series {series}")
        axes.fill_between(USERS, [0.97 * value for value in values], [1.03 * value for value in values], alpha=0.2)
    axes.set(title="Output throughput", xlabel="Concurrent users", ylabel="Tokens per second", xscale="log")
    axes.legend()
    figure.savefig(io.BytesIO(), format="png")
    pyplot.close(figure)
