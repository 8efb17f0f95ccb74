"""The figures of two sizes as Markdown."""

INTERFACES = ("Page", "HTTP", "Command", "Python")
HEAD = f"| Feature | Job | {' | '.join(INTERFACES)} |\n|---|--:|{'--:|' * len(INTERFACES)}"
FLAG = "**(!)**"
SLACK, NOISE_SECONDS = 1.5, 0.03
"""A time may be so many times what its job explains, plus so much, before it is flagged."""


def rows(title, small, large):
    jobs = {feature: figure.job for (feature, _), figure in large.items()}
    lines = [f"| **{title}** |{' |' * (1 + len(INTERFACES))}"]
    for feature, job in jobs.items():
        cells = (_cell(small.get((feature, name)), large.get((feature, name))) for name in INTERFACES)
        lines.append(f"| {feature} | {job}x | {' | '.join(cells)} |")
    return lines


def _cell(small, large):
    if not large:
        return ""
    per_second, unit = (1, "s") if large.seconds >= 1 else (1000, "ms")
    times = " → ".join(_rounded(figure.seconds * per_second) for figure in (small, large) if figure)
    grew = small and (
        large.seconds > SLACK * large.job * small.seconds + NOISE_SECONDS or large.megabytes > 10 * small.megabytes
    )
    return f"{times} {unit} ({large.megabytes:,.0f}){f' {FLAG}' if grew else ''}"


def _rounded(value):
    return f"{value:.0f}" if value >= 10 else f"{value:.2g}"
