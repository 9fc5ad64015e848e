"""What one reads off a sensor's curve by eye. A twentieth of the steps counts as a moment.

baseline   the median of the first moment
peak       the value that lies furthest from the baseline, above or below
rise       peak − baseline
slope      the steepest change within a moment, in a unit of time
area       between the curve and the baseline
end        the median of the last moment
spread     the standard deviation
"""

import numpy as np

import acs_core as acs

_MOMENTS = 20


def response(recording: acs.Recording) -> dict[str, float]:
    values, at = recording.filled(), recording.positions
    moment, each = max(1, len(at) // _MOMENTS), np.arange(len(values))
    baseline = np.median(values[:, :moment], axis=1)
    above = values - baseline[:, None]
    peak = values[each, np.abs(above).argmax(axis=1)]
    slopes = (values[:, moment:] - values[:, :-moment]) / (at[moment:] - at[:-moment])
    features = {
        "baseline": baseline,
        "rise": peak - baseline,
        "peak": peak,
        "slope": slopes[each, np.abs(slopes).argmax(axis=1)] if slopes.size else baseline * 0,
        "area": np.trapezoid(above, at),
        "end": np.median(values[:, -moment:], axis=1),
        "spread": values.std(axis=1),
    }
    return {
        f"{channel}, {name}": float(found[place])
        for place, channel in enumerate(recording.channels)
        for name, found in features.items()
    }


@acs.hookimpl
def acs_feature_sets() -> list[acs.FeatureSetSpec]:
    summary = "Each channel's baseline, rise, peak, slope, area, end and spread"
    return [acs.FeatureSetSpec("response", summary, response)]
