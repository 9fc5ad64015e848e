"""``Data``: labels, what each row holds, and its roles."""

from acs_core.data.data import Data as Data
