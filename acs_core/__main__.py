"""``python -m acs_core`` is ``acs``."""

from acs_core.cli import main

raise SystemExit(main())
