"""Active class selection and 1D classifiers.

The names in ``__all__`` are the public surface; every submodule is private. They load on first
use, so that ``acs --help`` does not wait for scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from acs_core.api import forecast as forecast
    from acs_core.api import plan as plan
    from acs_core.bound_classifier import classifier as classifier
    from acs_core.campaign import Campaign as Campaign
    from acs_core.checks import check as check
    from acs_core.data import Data as Data
    from acs_core.errors import AcsError as AcsError
    from acs_core.errors import AcsWarning as AcsWarning
    from acs_core.extension.hooks import hookimpl as hookimpl
    from acs_core.extension.registry import register as register
    from acs_core.extension.specs import ClassifierSpec as ClassifierSpec
    from acs_core.extension.specs import Parameter as Parameter
    from acs_core.extension.specs import SamplerSpec as SamplerSpec
    from acs_core.extension.specs import StoppingRuleSpec as StoppingRuleSpec
    from acs_core.models.model import estimator as estimator
    from acs_core.models.table_estimator import TableEstimator as TableEstimator
    from acs_core.protocols import Advice as Advice
    from acs_core.protocols import Classifier as Classifier
    from acs_core.protocols import Evidence as Evidence
    from acs_core.protocols import Fallback as Fallback
    from acs_core.protocols import Request as Request
    from acs_core.protocols import Sampler as Sampler
    from acs_core.protocols import StoppingRule as StoppingRule
    from acs_core.protocols import Verdict as Verdict
    from acs_core.simulation.simulate import simulate as simulate
    from acs_core.univariate.column_estimator import ColumnEstimator as ColumnEstimator
    from acs_core.univariate.column_estimator import Tally as Tally
    from acs_core.univariate.ranking import rank as rank

_HOMES = {
    "AcsError": "errors",
    "AcsWarning": "errors",
    "Advice": "protocols",
    "Campaign": "campaign",
    "Classifier": "protocols",
    "ClassifierSpec": "extension.specs",
    "ColumnEstimator": "univariate.column_estimator",
    "Data": "data",
    "Evidence": "protocols",
    "Fallback": "protocols",
    "Parameter": "extension.specs",
    "Request": "protocols",
    "Sampler": "protocols",
    "SamplerSpec": "extension.specs",
    "StoppingRule": "protocols",
    "StoppingRuleSpec": "extension.specs",
    "TableEstimator": "models.table_estimator",
    "Tally": "univariate.column_estimator",
    "Verdict": "protocols",
    "check": "checks",
    "classifier": "bound_classifier",
    "estimator": "models.model",
    "forecast": "api",
    "hookimpl": "extension.hooks",
    "plan": "api",
    "rank": "univariate.ranking",
    "register": "extension.registry",
    "simulate": "simulation.simulate",
}

if not TYPE_CHECKING:  # hidden from type checkers, so that they still catch a misspelt name
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        found = globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        return found

    def __dir__() -> list[str]:
        return __all__
